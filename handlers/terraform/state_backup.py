"""An export in the place of another state: what that would lose, and the copy that is kept."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from ...domain.errors import KeyUnavailable, Refused
from ...domain.events import Forgotten, Imported, Reinstated
from ...domain.records.object_identity import ObjectIndex
from ...domain.records.record import ResourceObject
from ...domain.terraform.state import State, StateInstance
from ...domain.terraform.state_reader import read_state
from ...domain.terraform.state_text import BadState
from ...store.files import write_durably
from ...store.store import Store
from .state_files import as_stored, read_text


def state_at(path: Path, name: str) -> State | None:
    """None where there is nothing to lose: no file, or an empty one, as `mktemp` makes."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return None
    why = "it is no regular file"
    try:
        if path.is_file():
            return read_state(read_text(path, "it"), "it")
    except BadState as error:
        why = error.what
    raise Refused(
        f"{name} exists, and is not a state file that deed can read: {why}",
        hint="Nothing was written. Name another file.",
    )


def dropped(before: State, after: State, store: Store, revision: int) -> list[str]:
    """The resources with an object that the new state lacks, unless deed has seen that object's end."""
    known = ObjectIndex[None]()

    def is_missing(instance: StateInstance) -> bool:
        kind = instance.provider.source, instance.address.type
        return not all(any(known.find(*kind, each.object)) for each in instance.objects)

    for instance in (*after.instances, *after.built_in):
        for each in instance.objects:
            known.add(instance.provider.source, instance.address.type, each.object, None)
    missing = list(filter(is_missing, (*before.instances, *before.built_in)))
    for obj in _objects_seen_through(store, revision) if missing else ():
        known.add(obj.binding.instance.source, obj.binding.type, as_stored(obj.object), None)
    return [str(each.address) for each in missing if is_missing(each)]


def keep_backup(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}.backup") for number in count(1))
    backup = next(each for each in names if not each.exists())
    write_durably(backup, path.read_bytes(), mode=0o600, replace=False)
    return backup


def _objects_seen_through(store: Store, revision: int) -> Iterator[ResourceObject]:
    """Each past version of an object that deed still holds or saw deleted. One that it let go of lives on."""
    for step in store.history.versions_at(revision):
        while step and not isinstance(step.event, Forgotten):
            with suppress(KeyUnavailable):
                yield from store.record(step.event).objects if step.event.metadata else ()
            step = (
                None if isinstance(step.event, Imported | Reinstated) else store.history.version_before(step)
            )
