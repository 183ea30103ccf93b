"""What deed promises, judged from the cloud, the stored rows and what each command printed."""

import json
import re
import shutil
import traceback
from collections import Counter
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from .cloud import DEFAULT_TIER, TYPES
from .controls import OwedReplacements, excluded_but_changed
from .process import Actor, CloudCall, Process
from .spec import Spec
from .stored import StoredLog

if TYPE_CHECKING:
    from .world import World

_APPLYING = ("apply", "destroy", "rollback", "revert")
_COUNTS = re.compile(r"Resources: (\d+) added, (\d+) changed, (\d+) destroyed")
_DENIAL = re.compile(r"Nothing was (changed|applied)")


class Violation(Exception):
    def __init__(self, rule: str, detail: str) -> None:
        super().__init__(f"{rule}: {detail}")
        self.rule = rule


class Model:
    def __init__(self, world: "World") -> None:
        self._world = world
        self.made: dict[int, tuple[Process, str]] = {}  # by serial, with the address
        self.deleted: dict[int, tuple[Process, CloudCall]] = {}
        # No tool could know of these: the store lost them after their process had ended.
        self.lost_by_the_store: set[int] = set()
        self.must_notice: dict[str, int] = {}  # actors who lost such work, and how many processes had run
        self.may_have_rivals: set[int] = set()  # for a while, nothing in the log showed that they might exist
        self._set: dict[tuple[int, str], list[tuple[Any, Process]]] = {}  # each setting's values, by whom
        self._owed = OwedReplacements()
        self.audits_each_step = True
        self.undoings = Counter[str]()  # the rollbacks and reverts that were judged, by what came of them
        self._found: Violation | None = None
        self._lost_links: set[str] = set()
        self._originals: dict[str, str] = {}  # whose results each transaction has
        self._replayed: set[str] = set()
        self._verified_head = ""
        self._heads_forgotten: dict[str, int] = {}  # by actor, how many processes had run

    def note_head_forgotten(self, actor: Actor) -> None:
        self.must_notice.pop(actor.name, None)
        self._heads_forgotten[actor.name] = len(self._world.processes)

    def note_call(self, process: Process, call: CloudCall) -> None:
        """It runs inside deed, so what it finds is raised later."""
        if call.serial is None:
            return
        log = self._world.log
        self._owed.note_call(process, call, log)
        if found := self._world.cloud.objects.get(call.serial):
            for name, value in found.settings.items():
                values = self._set.setdefault((call.serial, name), [])
                values += [] if values and values[-1][0] == value else [(value, process)]
        if call.operation == "create":
            for serial in self.unrecorded() - self.may_have_rivals:
                # Someone may have forced its lock, and declared its creation absent, before it was sent.
                is_overtaken = process.has_met_others and any(each.kind == "pause" for each in process.struck)
                if self.made[serial][1] == call.address and not (is_overtaken and self._is_closed(process)):
                    self._found = Violation(
                        "made twice", f"{call.address}: objects {serial} and {call.serial}"
                    )
            self.made[call.serial] = process, call.address
            if not log.in_doubt(call.address, "create"):
                self.may_have_rivals.add(call.serial)
                if not process.has_met_others:
                    self._found = Violation("no intent", f"{call.address} was made before the log knew")
        elif call.operation == "delete":
            self.deleted[call.serial] = process, call

    def note_fallback(self, before: StoredLog) -> None:
        self._owed.waive()
        self._lost_links |= before.links_with_changes - set(self._world.log.links)
        self._originals |= {txn: each.get("results_of", txn) for txn, each in before.opened.items()}
        self.may_have_rivals |= self.unrecorded()
        for process in self._world.processes:
            if not process.is_alive and before.links_with_changes & self._lost_links & set(process.commits):
                is_lost = set(process.commits) - process.unconfirmed - set(self._world.log.links)
                self._excuse(process, must_notice=bool(is_lost))

    def was_set_by_lost_work(self, serial: int, name: str, value: Any) -> bool:
        """No spec that the log still has need declare it."""
        return serial in self.lost_by_the_store and any(
            each == value and not self._lost_links.isdisjoint(process.commits)
            for each, process in self._set.get((serial, name), ())
        )

    def unrecorded(self) -> set[int]:
        """Objects that deed made, which exist, and which it neither holds nor was told to let go."""
        world = self._world
        existing = self.made.keys() & world.cloud.objects.keys()
        return {each for each in existing if not world.log.holders(each)} - world.log.forgotten.keys()

    def check_command(self, process: Process) -> None:
        if self._found:
            raise self._found
        if process.crash:
            raise Violation("not a DeedError", "".join(traceback.format_exception(process.crash)))
        if changed := excluded_but_changed(process):
            raise Violation("excluded, and changed", f"{changed[0]}:\n{process.text}")
        self._owed.note_command(process, self._world.log)
        world, number = self._world, self._world.processes.index(process)
        if process.commits and number >= self.must_notice.get(process.actor.name, number + 1):
            raise Violation("loss not noticed", f"{process.actor.name} wrote to a log that lost their work")
        has_lost_work = not self._lost_links.isdisjoint(process.commits)
        if has_lost_work and not re.search(r"fell back|was removed|was replaced|kept in", process.text):
            # It died, or the loss came after its last look at the log.
            is_too_late = process.commits[-1] in self._lost_links and process.struck[-1].site == "commit"
            if process.state != "dead" and not (is_too_late or self._was_paused(process)):
                raise Violation("fallback not noticed", process.text)
            self._excuse(process)
        elif has_lost_work and process.state == "dead":
            self._excuse(process, must_notice=False)
        if process.state == "ended" and process.arguments[0] in _APPLYING:
            self._check_report(process, is_in_the_log=world.has_log and not has_lost_work)

    def check_estate(self) -> None:
        world, log = self._world, self._world.log
        spilt = {serial for spill in world.spills() for serial in world.reader.serials_in(spill)}
        unknowable = spilt | self.lost_by_the_store
        for serial in self.unrecorded() - unknowable:
            process, address = self.made[serial]
            is_disowned = process.state == "dead" and serial in self.may_have_rivals
            is_in_doubt = log.in_doubt(address, "create") or any(
                address in world.reader.creations_begun_in(spill) for spill in world.spills()
            )
            if not (process.is_alive or is_disowned or is_in_doubt):
                raise Violation("object lost", f"{address} (object {serial}) is in no record, doubt or spill")
        for serial, (process, call) in self.deleted.items():
            holders = log.holders(serial)
            is_open = any(each["address"] in holders for each in log.intents.values())
            is_known = call.succeeded and process.state == "ended" and serial not in unknowable
            if holders and is_known and not is_open and not (process.has_met_others and world.spills()):
                raise Violation("deleted what is held", f"{holders[0]} still holds object {serial}")
        for address, count in Counter(each.address for each in log.records.values()).items():
            if count > 1:
                raise Violation("two records", f"{count} records have the address {address}")
        if self.audits_each_step and world.has_log and log.links[-1] != self._verified_head:
            self._check_log(log)

    def check_converged(self, spec: Spec) -> None:
        self.check_cloud_matches(spec)
        if strays := self.unrecorded() - self.lost_by_the_store:
            raise Violation("object lost", f"the plan is clean, and objects {sorted(strays)} have no record")
        listed = self.audit("state", "list").stdout.getvalue().splitlines()
        if sorted(listed if spec else []) != sorted(spec):
            raise Violation("wrong report", f"`state list` gives {listed}, not {sorted(spec)}")
        if not self.audits_each_step and (verified := self.audit("verify")).exit_code:
            raise Violation("verify fails", verified.text)
        self._replayed.clear()
        self._check_replay("--all")

    def check_cloud_matches(self, spec: Spec) -> None:
        cloud, records = self._world.cloud, self._world.log.by_address()
        if records.keys() != spec.keys():
            raise Violation("wrong estate", f"recorded: {sorted(records)}; declared: {sorted(spec)}")
        if unpaid := self._owed.unpaid(self._world.log):
            raise Violation("trigger lost", f"the trigger of {unpaid[0]} changed, and it was not replaced")
        ids = {address: (record.current or {}).get("id") for address, record in records.items()}
        for address, wanted in spec.items():
            found = cloud.find(ids[address])
            seen = found and (
                found.api,
                found.name,
                *map(found.settings.get, ("zone", "label", "tier", "parent")),
            )
            declared = (
                *(TYPES[wanted.type].api, wanted.name or (found and found.name), wanted.zone, wanted.label),
                *(wanted.tier or DEFAULT_TIER, ids.get(wanted.parent or "")),
            )
            tags = [dict(wanted.tags), (found and found.settings["tags"]) or {}]
            heeded = [each | {"Owner": None} if wanted.ignores_owner else each for each in tags]
            if heeded[0] != heeded[1]:
                raise Violation(
                    "wrong estate", f"{address} has the tags {tags[1]}, and should have {tags[0]}"
                )
            if seen != declared or records[address].deposed:
                raise Violation("wrong estate", f"{address} is {seen}, and should be {declared}")

    def _is_closed(self, process: Process) -> bool:
        return process.transactions[-1] in self._world.log.closed

    def _was_paused(self, process: Process) -> bool:
        return any(fault.kind == "pause" and fault.site == "commit" for fault in process.struck)

    def _excuse(self, process: Process, *, must_notice: bool = True) -> None:
        self.lost_by_the_store |= {call.serial for call in process.calls if call.serial}
        self.lost_by_the_store |= {each for each in self.unrecorded() if not self.made[each][0].is_alive}
        self.lost_by_the_store |= {each for each, (by, _) in self.deleted.items() if not by.is_alive}
        # A spill that it only took in stays until it has ended well.
        handled = tuple(self._originals.get(txn, txn) for txn in process.transactions)
        has_spilt = any(spill.stem.endswith(handled) for spill in self._world.spills())
        since = self._world.processes[self._heads_forgotten.get(process.actor.name, 0) :]
        remembers_a_head = any(each.commits for each in since if each.actor is process.actor)
        if must_notice and remembers_a_head and not has_spilt:
            self.must_notice.setdefault(process.actor.name, len(self._world.processes))

    def _check_report(self, process: Process, *, is_in_the_log: bool) -> None:
        log, text = self._world.log, process.text
        done = Counter(call.operation for call in process.calls if call.succeeded)
        true = [done["create"], done["update"], done["delete"]]
        revisions = [number for txn in process.transactions if (number := _revision_of(log, txn))]
        if "--json" in process.arguments:
            document = json.loads(process.stdout.getvalue())
            result: dict[str, Any] = document.get("applied") or document.get("result") or document
            told = [result.get(name, 0) for name in ("added", "changed", "destroyed")]
            is_undisturbed = is_in_the_log and not process.has_met_others and not process.outage
            is_closed = all(fault.kind != "cancel" for fault in process.struck)
            if (
                is_undisturbed
                and is_closed
                and result.get("revision") != ((revisions and f"r{revisions[-1]}") or None)
            ):
                raise Violation("wrong report", f"the log has revisions {revisions}:\n{text}")
        else:
            told = [int(count) for count in (_COUNTS.findall(text) or [(0, 0, 0)])[-1]]
        is_hurried = process.interrupts >= 3  # answers may go unread
        if any(
            said > count or (said < count and not is_hurried) for said, count in zip(told, true, strict=True)
        ):
            raise Violation("wrong report", f"it added, changed and destroyed {true}:\n{text}")
        if _DENIAL.search(text) and (process.calls or revisions):
            raise Violation("wrong report", f"it did change something:\n{text}")
        if process.exit_code == 0 and not all(call.succeeded for call in process.calls):
            raise Violation("wrong report", f"a change failed, and it exits 0:\n{text}")
        is_whole = process.arguments[0] == "apply" and not re.search(
            r"--only|--exclude|\.plan", " ".join(process.arguments)
        )
        if re.match(r"apply [0-9a-f]{16}", " ".join(process.typed)):  # a spill may have come in since
            since = takewhile(lambda each: "--propose" not in each.arguments, self._world.processes[::-1])
            is_whole &= not any("Took in the late results" in each.text for each in since)
        if "--against" in process.arguments:  # it does not look for what was done outside deed
            is_whole &= not any("by hand" in line for line in self._world.transcript)
        if (
            process.exit_code == 0
            and is_whole
            and not process.has_met_others
            and len(self._world.unfinished) == 0
        ):
            self.check_cloud_matches(process.spec)

    def _check_log(self, log: StoredLog) -> None:
        self._verified_head = log.links[-1]
        verified = self.audit("verify")
        if verified.exit_code:
            raise Violation("verify fails", verified.text)
        for txn in sorted(log.closed.keys() - self._replayed):
            self._replayed.add(txn)
            if "revision" in log.closed[txn]:
                self._check_replay(txn)

    def _check_replay(self, what: str) -> None:
        replayed = self.audit("replay", what)
        excuse = "erased|is needed" if self.has_erased_keys() else "$^"
        doubts = re.findall(r"^\s+(?:different|not replayable).*", replayed.text, re.MULTILINE)
        if replayed.exit_code and (not doubts or any(not re.search(excuse, line) for line in doubts)):
            raise Violation("replay disagrees", replayed.text)

    def has_erased_keys(self) -> bool:
        return any(each.arguments[:2] == ["key", "erase"] for each in self._world.processes)

    def audit(self, *arguments: str) -> Process:
        """As someone who has never seen the log, and so remembers no head of it."""
        shutil.rmtree(self._world.auditor.config, ignore_errors=True)
        return self._world.run(self._world.auditor, *arguments, quietly=True)


def _revision_of(log: StoredLog, txn: str) -> int | None:
    """None for one that only takes in another's late results."""
    return None if "results_of" in log.opened.get(txn, {}) else log.closed.get(txn, {}).get("revision")
