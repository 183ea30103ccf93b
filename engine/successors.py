"""With `create_before_destroy`, the old object and the new may be one, as two files at one path are."""

from ..domain.address import Address
from ..domain.errors import ProviderError
from ..domain.plans.drift import same_but_for_blanks
from ..domain.plans.plan import Action, Change
from ..domain.records.object_identity import are_surely_one, may_be_one, place_names
from ..domain.records.record import ResourceObject
from ..domain.state.working_state import WorkingState
from ..domain.values.value import same
from ..providers.interface import Provider
from .run import Run


class Successors:
    def __init__(self, working_state: WorkingState) -> None:
        self._working_state = working_state
        self._made: dict[tuple[str, str], ResourceObject] = {}  # by this apply, under each name it has

    def add(self, made: ResourceObject) -> None:
        self._made.update(((made.binding.type, name), made) for name in place_names(made))

    def of(self, deletion: Change) -> ResourceObject | None:
        """The object that exists already, and that the deletion might take with it."""
        assert deletion.prior is not None
        if not (deletion.deposed or deletion.deletes_late):
            return None
        if deletion.deposed or deletion.action is Action.REPLACE:
            record = self._working_state.records[deletion.address]
            return record.current if record.metadata.mode == "managed" else None
        # A resource that was renamed with no `$from` has its successor at another address.
        named = (self._made.get((deletion.type, name)) for name in place_names(deletion.prior))
        return next(filter(None, named), None)


async def is_one_object(provider: Provider, old: ResourceObject, new: ResourceObject) -> bool:
    """One id is not proof. It is, if the provider describes the same thing whichever it is asked about."""
    if are_surely_one(old, new):
        return True
    if not (may_be_one(old, new) and _is_reached_alike(old, new)):
        return False
    found_old, found_new = [
        (await provider.read(each.binding.type, each.object)).object for each in (old, new)
    ]
    return bool(found_old and found_new and same_but_for_blanks(found_old.attributes, found_new.attributes))


async def require_survival(
    run: Run, provider: Provider, address: Address, old: ResourceObject, new: ResourceObject
) -> None:
    """The record stays even so, since a cloud may be slow to show a new object. The next plan reads it."""
    if not _is_reached_alike(old, new):
        return
    try:
        answer = await provider.read(new.binding.type, new.object)
    except ProviderError as error:
        run.warn(f"{address}: it is not known whether the new object outlived the old one: {error.what}")
        return
    if answer.object is None:
        raise ProviderError(
            "its provider cannot find the new object now that the old one is destroyed: they seem to be one",
            hint="Run `deed apply` to make it again. Give each its own name, or drop create_before_destroy.",
        )


def _is_reached_alike(old: ResourceObject, new: ResourceObject) -> bool:
    """Whether the provider that deletes the one can be asked about the other."""
    one, other = old.binding, new.binding
    return (one.instance, one.version) == (other.instance, other.version) and same(one.config, other.config)
