"""Finding the transactions, and the changes in them, that a set of filters asks for."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from ...domain.address import address_steps, quote
from ...domain.errors import InvalidCommand, KeyUnavailable, NotFound, did_you_mean
from ...domain.events.actions import ACTIONS, ESTATE_ACTIONS
from ...domain.plans.selection import selector
from ...domain.progress import Progress, ProgressCallback
from ...domain.records.value_search import differs_at, text_change
from ...domain.state.history import TransactionRow
from ...store.audit_queries import Criteria
from ...store.object_ids import ObjectIds
from ...store.store import Store
from ..options import Flag, Reveal
from .acts import Act, acts_of
from .revisions import local_time
from .transaction_view import TransactionView, transaction_view

KINDS = (
    *("plan", "apply", "destroy", "drift", "import", "move", "forget", "taint", "untaint"),
    *("rollback", "revert", "recover", "lock", "unlock", "key", "team", "review"),
)


class Filters(Reveal):
    what: tuple[str, ...] = ()
    by: Annotated[str | None, Flag("Only what this actor applied or planned.", "ACTOR")] = None
    kinds: Annotated[
        tuple[str, ...], Flag("Only of this kind: apply, plan, rollback, …", "KIND", ("--kind",))
    ] = ()
    meta: Annotated[dict[str, str], Flag("Only with this note, its own or its plan's.", "KEY=VALUE")] = {}
    since: Annotated[str | None, Flag("Only what was done since.", "TIME")] = None
    until: Annotated[str | None, Flag("Only what was done by then.", "TIME")] = None
    actions: Annotated[
        tuple[str, ...], Flag("Only such changes: create, delete, replace, …", "ACTION", ("--action",))
    ] = ()
    id: Annotated[str | None, Flag("Only changes to the object with this id or ARN.", "ID")] = None
    value: Annotated[str | None, Flag("Only changes in which this text came or went.", "TEXT")] = None
    attribute: Annotated[str | None, Flag("Only changes to this attribute.", "PATH")] = None

    @property
    def picks_changes(self) -> bool:
        """Whether it asks for some kind of change, and not merely for some transactions."""
        return bool(self.actions) or (self.id, self.value, self.attribute) != (None, None, None)

    def criteria(self) -> Criteria:
        """Refuses whatever could match nothing in any log."""
        _refuse_unknown("no transaction is of the kind", "kinds", self.kinds, KINDS)
        _refuse_unknown("there is no action", "actions", self.actions, ACTIONS)
        picks_resources = self.what or (self.id, self.value, self.attribute) != (None, None, None)
        if picks_resources and (action := next(filter(ESTATE_ACTIONS.__contains__, self.actions), None)):
            raise InvalidCommand(
                f"--action {action} is not the change of a resource, so no filter on resources finds it",
                hint=f"`deed log --action {action}` lists them all, each with what it concerns.",
            )
        for flag, text in (("--id", self.id), ("--value", self.value), ("--attribute", self.attribute)):
            if text == "":
                raise InvalidCommand(f"{flag} is empty", hint="Is a variable unset?")
        since = local_time(self.since) if self.since is not None else None
        until = local_time(self.until, end_of_day=True) if self.until is not None else None
        if since and until and since > until:
            raise InvalidCommand(
                f"--since {self.since} is later than --until {self.until}", hint="Swap them."
            )
        return Criteria(self.by, self.kinds, self.meta, self.actions, since, until)


class Search:
    def __init__(self, store: Store, filters: Filters, progress: ProgressCallback) -> None:
        self._store, self._filters, self._progress = store, filters, progress
        self._criteria = filters.criteria()
        self._path = address_steps(filters.attribute) if filters.attribute else ()
        self._selectors = {pattern: selector(pattern) for pattern in filters.what}
        self._ids = ObjectIds(store)
        self.unopened = 0  # changes that could not be searched, since their key was erased
        if filters.id or filters.value or self._path[1:]:
            store.sealing_key()  # without it, "nothing matches" would be a guess
        self.catch_up()
        self._refuse_what_was_never_recorded()

    def catch_up(self) -> None:
        """With what the projections have gained."""
        if self._selectors:
            named = (each for each in self._store.audit.names() if self._is_named(*each[:2]))
            self._criteria = replace(self._criteria, resources={resource for _, _, resource in named})
        if self._filters.id:
            self._ids.catch_up(self._counter("Indexing ids"))

    def transactions(
        self, *, with_acts: bool, before: int = 2**62, within: Collection[int] | None = None
    ) -> Iterator[tuple[TransactionView, list[Act]]]:
        """Newest first, each with the acts that match. `before` is the `seq` at which the last page ended.

        `within` has the only `seq`s that are worth trying.
        """
        filters, audit = self._filters, self._store.audit
        among = self._ids.transactions(filters.id, reveal=filters.reveal_sensitive) if filters.id else None
        if within is not None:
            among = sorted(
                (seq for seq in set(among or within).intersection(within) if seq < before), reverse=True
            )
        report, total = self._counter("Searching"), audit.last_seq()
        for row in audit.candidates(replace(self._criteria, before=before), among):
            if filters.value or filters.attribute:
                report(total - row.seq, total)
            view, acts = transaction_view(self._store, row), list[Act]()
            if with_acts or self.needs_an_act:
                is_running, resources = view.outcome == "running", self._resources_in(row)
                acts = list(
                    self.matching(acts_of(self._store, row, is_running=is_running, resources=resources), row)
                )
            if acts or not self.needs_an_act:
                own = {each.entry.outside for each in acts if each.entry.action != "amend"}
                only_observed = self.needs_an_act and own == {True}
                yield replace(view, only_observed=only_observed), acts
        report(total, total)

    @property
    def needs_an_act(self) -> bool:
        return bool(self._selectors) or self._filters.picks_changes

    def may_match(self, row: TransactionRow) -> bool:
        """By what is true of the whole transaction."""
        whole = replace(self._criteria, actions=(), since=None, until=None)
        return any(self._store.audit.candidates(whole, [row.seq]))

    def is_in_time(self, at: datetime | None) -> bool:
        since, until = self._criteria.since, self._criteria.until
        return at is None or ((since is None or at >= since) and (until is None or at <= until))

    def matching(self, acts: Iterable[Act], row: TransactionRow) -> Iterator[Act]:
        actions, resources = self._filters.actions, self._resources_in(row)
        for act in acts:
            entry = act.entry
            if resources is not None and entry.resource not in resources:
                continue
            if actions and (entry.action.partition(" ")[0] not in actions or entry.outcome == "skipped"):
                continue
            if self.is_in_time(entry.at) and (found := self._by_values(act)):
                yield found

    def _by_values(self, act: Act) -> Act | None:
        text, path, reveal = self._filters.value, self._path, self._filters.reveal_sensitive
        if not (text or path):
            return act
        if act.sides is None or act.entry.action == "move":
            return None
        try:
            sides = act.sides()
        except KeyUnavailable:
            if not text and len(path) == 1:  # which attributes changed can be read without a key
                return act if path[0] in act.entry.attributes else None
            self.unopened += 1
            return None
        if text is None:
            return act if differs_at(*sides, path, reveal=reveal) else None
        found = text_change(*sides, text, path, reveal=reveal)
        return found and replace(act, entry=replace(act.entry, text_found=found))

    def _resources_in(self, row: TransactionRow) -> set[str] | None:
        filters, named = self._filters, self._criteria.resources
        assert named is None or isinstance(named, set)
        if filters.id is None:
            return named
        holding = self._ids.resources(filters.id, row.seq, reveal=filters.reveal_sensitive)
        return holding if named is None else holding & named

    def _is_named(self, address: str, type_name: str) -> bool:
        return any(selects(address, type_name) for selects in self._selectors.values())

    def _refuse_what_was_never_recorded(self) -> None:
        filters = self._filters
        names = self._store.audit.names() if self._selectors else []
        for pattern, selects in self._selectors.items():
            if not any(selects(address, type_name) for address, type_name, _ in names):
                if "*" not in pattern:
                    address_steps(pattern.strip())  # says where, if it is no address at all
                raise NotFound(
                    f"nothing has ever been recorded at {pattern}, or with that type",
                    hint=did_you_mean(pattern, {name for each in names for name in each[:2]})
                    or "`deed state list` prints the addresses.",
                )
        if filters.id and not any(self._ids.transactions(filters.id, reveal=filters.reveal_sensitive)):
            raise NotFound(
                f"no object in the log has had the id or ARN {quote(filters.id)}",
                hint="Give all of it. --value finds a part of one, or where another object mentions it.",
            )

    def _counter(self, text: str) -> Callable[[int, int], None]:
        return lambda done, total: self._progress(Progress("counted", text, done=done, total=total))


def _refuse_unknown(problem: str, plural: str, given: Iterable[str], known: tuple[str, ...]) -> None:
    for each in given:
        if each not in known:
            hint = did_you_mean(each, known) or f"The {plural} are {', '.join(known)}."
            raise NotFound(f"{problem} {each}", hint=hint)
