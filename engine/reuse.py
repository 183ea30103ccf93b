"""Asking whether an object that today's record no longer holds still exists, so that it can be taken back."""

from collections.abc import Iterable
from functools import cached_property

from ..domain.config.nodes import Node
from ..domain.errors import ProviderError
from ..domain.plans.earlier_object import EarlierObject
from ..domain.plans.namesakes import has_name_of
from ..domain.plans.plan import WRITING, Action, Change, Obstacle
from ..domain.records.object_identity import ObjectOwners, SharedObjects
from ..domain.records.record import Record, ResourceObject
from ..domain.text_output import command_line
from .reads import Reads
from .run import Run

_WITHOUT_IT = "Leave it out of --reuse."


class Reuse:
    def __init__(self, run: Run, reads: Reads, records: Iterable[Record]) -> None:
        self._run, self._reads, self._records = run, reads, records

    async def look_for(self, earlier: EarlierObject, node: Node, change: Change) -> None:
        """Unless `--reuse` asks for it, this only words an offer, and no failure of it stops the plan."""
        if earlier.is_held or change.obstacle or (earlier.has_namesake and not earlier.is_wanted):
            return
        self._run.context.secrets.learn(earlier.object.object.attributes, earlier.object.secret)
        probe = Change(node.address, "managed", node.type, Action.UNKNOWN, deposed="of that time")
        try:
            await self._reads.read(probe, earlier.object, node, even_if_fresh=True)
        except ProviderError as error:
            probe.obstacle = Obstacle.of(error)
        holder = probe.prior and self._holder_of(probe.prior)
        change.is_reusable = bool(probe.prior and probe.prior_provider and not holder)
        if change.is_reusable:
            self._refuse_a_second(earlier, change)
        elif earlier.is_wanted and (holder or probe.obstacle):
            why = (
                probe.obstacle.what
                if probe.obstacle
                else f"a read of it finds the object that {holder} holds"
            )
            _block(change, Obstacle(f"its earlier object cannot be taken back: {why}", _WITHOUT_IT))
        elif earlier.is_wanted:
            self._run.warn(f"{node.address}: its earlier object no longer exists, so it cannot be reused.")

    def _holder_of(self, found: ResourceObject) -> str | None:
        same_type = (at for at, how in self._owners.of(found).items() if how == "same")
        return next(same_type, None) or next(iter(self._shared.holders_of(found)), None)

    @cached_property
    def _owners(self) -> ObjectOwners:
        return ObjectOwners(self._records)

    @cached_property
    def _shared(self) -> SharedObjects:
        managed = (each for each in self._records if each.metadata.mode == "managed")
        return SharedObjects((each.address, obj) for each in managed for obj in each.objects)

    def _refuse_a_second(self, earlier: EarlierObject, change: Change) -> None:
        is_made = change.action in (Action.CREATE, Action.REPLACE) and earlier.was_released
        if (
            is_made
            and change.planned
            and has_name_of(change.planned, earlier.object)
            and not earlier.is_wanted
        ):
            what = "its earlier object was only forgotten, and still has that name"
            _block(change, Obstacle(what, f"Take it back: pass --reuse {command_line(change.address)}."))


def _block(change: Change, obstacle: Obstacle) -> None:
    change.action = change.action if change.action in WRITING else Action.UNKNOWN
    change.obstacle = obstacle
