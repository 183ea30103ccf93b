"""Judging a rollback or a revert by the stored rows and the cloud: where it ends, and what stops it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .cloud import TYPES
from .invariants import Violation
from .process import Process
from .stored import StoredLog, StoredRecord, StoredStep

if TYPE_CHECKING:
    from .world import World

Records = dict[str, StoredRecord]  # by resource

_NOTES = ("amended", "refreshed", "affected", "triggered", "resealed")
_CHECKOUT = re.compile(r"run `deed checkout (r\d+) \. --force`")


class Undoing:
    """Made just before the command runs."""

    def __init__(self, world: "World", arguments: Sequence[str]) -> None:
        self._world, self._log, self._arguments = world, world.log, arguments
        self._revision = int(arguments[1].removeprefix("r"))
        self._objects = {
            serial: replace(each, settings=dict(each.settings))
            for serial, each in world.cloud.objects.items()
        }
        self._is_calm = not (
            world.unfinished or world.spills() or self._log.opened.keys() - self._log.closed.keys()
        )
        self._is_narrowed = "--only" in arguments or "--exclude" in arguments
        self._left: dict[str, StoredRecord | None] = {}  # by the reverted transaction
        self._goal = self._at_revision() if arguments[0] == "rollback" else self._without_transaction()

    def judge(self, process: Process, *, follows_advice: bool) -> None:
        is_alone = self._is_calm and not process.has_met_others and process.state == "ended"
        if not is_alone or any(each.kind == "fallback" for each in process.struck):
            return  # the other invariants still hold it
        self._check_deletions(process)
        if process.exit_code == 0:
            outcome = "done in part" if self._is_narrowed else "done"
            self._check_end(process)
            if follows_advice:
                self._check_advice(process)
        elif process.struck:
            outcome = "stopped by a fault"
        elif not (outcome := self._cause_of_failure(process.prose, process.exit_code)):
            raise Violation("no cause", process.prose)
        self._world.model.undoings[outcome] += 1

    # The goal

    def _at_revision(self) -> Records:
        numbered = [(number, step) for step in _versions(self._log) if (number := self._number_of(step))]
        last = {
            step.event["resource"]: step.record
            for number, step in sorted(numbered, key=lambda each: each[0])
            if number <= self._revision
        }
        return {resource: record for resource, record in last.items() if record and record.current}

    def _without_transaction(self) -> Records:
        log = self._log
        txn = next((txn for txn, each in log.closed.items() if each.get("revision") == self._revision), "")
        goal: dict[str, StoredRecord | None] = dict(log.records)
        before: dict[str, StoredRecord | None] = {}
        latest: dict[str, StoredRecord | None] = {}
        is_changed: dict[str, bool] = {}
        for step in _versions(log):
            resource, its_txn = step.event["resource"], step.event["txn"]
            if txn in (its_txn, log.opened[its_txn].get("results_of")) and "affected" not in step.topic:
                before.setdefault(resource, latest.get(resource))
                self._left[resource] = step.record
                is_changed[resource] = is_changed.get(resource, False) or not step.topic.endswith(_NOTES)
                is_changed[f"{resource} vanished"] = step.topic.endswith("vanished")
            latest[resource] = step.record
        for resource, was in before.items():
            now, left = log.records.get(resource), self._left[resource]
            if is_changed[f"{resource} vanished"]:
                goal[resource] = left
            elif is_changed[resource]:
                keeps_name = was and now and (left is None or left.address == was.address)
                goal[resource] = replace(was, address=now.address) if was and now and keeps_name else was
            else:
                del self._left[resource]
        return {resource: record for resource, record in goal.items() if record and record.current}

    def _number_of(self, step: StoredStep) -> int | None:
        return self._log.closed.get(step.event["txn"], {}).get("revision")

    # What it did

    def _check_deletions(self, process: Process) -> None:
        held_today = {each.current["serial"] for each in self._log.records.values() if each.current}
        deleted = {call.serial for call in process.calls if call.operation == "delete"} & held_today
        changed = {call.address for call in process.calls if call.operation != "update"}
        changed |= {
            self._log.records[resource].address
            for resource in self._goal.keys() & self._log.records.keys()
            if self._goal[resource].address in changed
        }
        for resource, record in self._goal.items():
            today = self._log.records.get(resource, record)
            is_owed = record.facts.get("triggered_by") or (
                self._arguments[0] == "revert" and today.facts.get("triggered_by")
            )
            inputs = {*record.facts.get("dependencies", ()), *today.facts.get("dependencies", ())}
            follows = not changed.isdisjoint(inputs) or self._has_another_parent(record)
            if _attributes(record)["serial"] in deleted and not (follows or is_owed):
                raise Violation("deleted what both ends hold", f"{record.address}:\n{process.prose}")

    def _has_another_parent(self, record: StoredRecord) -> bool:
        parent = self._parent_of(record)
        today = self._log.records.get(parent or "")
        return bool(parent) and not (
            today and today.current and today.current["id"] == _attributes(record)["parent"]
        )

    def _parent_of(self, record: StoredRecord) -> str | None:
        """The resource that holds it, at the goal."""
        wanted = _attributes(record)["parent"]
        return next((at for at, each in self._goal.items() if _attributes(each)["id"] == wanted), None)

    def _check_end(self, process: Process) -> None:
        records = self._world.log.by_address()
        ended = sorted(at for at, each in records.items() if each.current)
        if self._world.team and self._world.log.records == self._log.records:
            # With nothing to propose, it has no leave to drop the records of what is gone.
            held = {each.address for each in self._goal.values()}
            ended = [
                at for at in ended if at in held or self._world.cloud.find(_attributes(records[at])["id"])
            ]
        if not self._is_narrowed and ended != (
            wanted := sorted(each.address for each in self._goal.values())
        ):
            raise Violation("ends elsewhere", f"{process.prose}\nrecorded: {ended}; wanted: {wanted}")
        is_revert, arguments = self._arguments[0] == "revert", self._arguments
        only = arguments[arguments.index("--only") + 1] if "--only" in arguments else None
        for resource, record in self._goal.items():
            is_left_out = "--exclude" in arguments or only not in (None, record.address)
            if not is_left_out and (not is_revert or resource in self._left):
                for name, found, then in self._differences(record, records):
                    detail = f"{record.address}: its {name} is {found}, and was {then}"
                    raise Violation("ends elsewhere", f"{process.prose}\n{detail}")

    def _differences(
        self, record: StoredRecord, ended: dict[str, StoredRecord]
    ) -> Iterator[tuple[str, Any, Any]]:
        cloud, then, now = self._world.cloud, dict(_attributes(record)), ended.get(record.address)
        found = cloud.find(now.current["id"]) if now and now.current else None
        if now is None or found is None or now.type != record.type:
            yield "type", found and now and now.type, record.type
            return
        parent = self._parent_of(record)
        if holder := parent and ended.get(self._goal[parent].address):
            then["parent"] = _attributes(holder)["id"]
        elif self._arguments[0] == "revert":
            del then["parent"]  # it follows whatever has taken its parent's place
        described = cloud.describe(found)
        is_lost = self._world.model.was_set_by_lost_work
        if is_lost(found.serial, "size", described["size"]):
            del then["size"]  # it lingers
        for name in ("label", "tier"):
            if is_lost(then["serial"], name, then[name]):
                del then[name]  # a read recorded it, and the rollback goes by the spec
        for name in (
            "zone",
            "label",
            "tier",
            "size",
            "parent",
            "name_prefix" if then["name_prefix"] else "name",
        ):
            # What a read found changed by hand was recorded, and was never declared.
            if name in then and described[name] != then[name] and then[name] != "by hand":
                yield name, described[name], then[name]
        if (described["tags"] or {}).get("Team") != (then["tags"] or {}).get("Team"):
            yield "tags", described["tags"], then["tags"]

    def _check_advice(self, process: Process) -> None:
        if advised := _CHECKOUT.search(process.prose):
            world, actor = self._world, process.actor
            world.run(actor, "checkout", advised[1], str(actor.project), "--force")
            planned = world.run(actor, "plan")
            world.check_out(actor, actor.spec)
            if planned.exit_code:
                raise Violation("wrong advice", planned.text)

    # What stopped it

    def _cause_of_failure(self, text: str, exit_code: int | None) -> str | None:
        """One that deed names, and that the model bears out."""
        world, log = self._world, self._log
        objects = [
            each for record in log.records.values() for each in (record.current, *record.deposed) if each
        ]
        ids = [each["id"] for each in objects]
        existing = {each.id for each in self._objects.values()}
        was_imported = any(step.topic == "resource.imported" for step in log.steps)
        forgotten = {_attributes(each)["serial"] for each in self._goal.values()} & log.forgotten.keys()
        has_fallen_back = any(fault.kind == "fallback" for each in world.processes for fault in each.struck)
        causes = {
            "team's rules": (
                "can give one: deed approve|can add the line|Nobody else may approve",
                world.team is not None,
            ),
            "a further proposal needed": (
                "left for the next plan|deferred",
                world.team is not None and exit_code == 2,
            ),
            "in doubt": ("in doubt", bool(log.intents)),
            "frozen": ("is frozen", any(each.arguments[0] == "lock" for each in world.processes)),
            "key erased": ("erased", world.model.has_erased_keys()),
            "log fell back": ("which you saw, is gone", has_fallen_back),
            "imported": ("deed did not make it", was_imported),
            "objects vanished": ("--accept-vanished", not existing.issuperset(ids) or bool(forgotten)),
            "two records of one object": (
                "holds the same real object",
                len(set(ids)) < len(ids) or bool(forgotten),
            ),
            "forgotten object has the name": ("was only forgotten", bool(forgotten & self._objects.keys())),
            "nothing to reuse": (
                r"--reuse .* (matches nothing|leaves it out)|object cannot be taken back",
                "--reuse" in self._arguments,
            ),
            "no such part": ("matches nothing", self._is_narrowed),
            "nothing to revert": ("r0", self._revision == 0),
            "conflict": (
                "cannot be reverted",
                "cannot be reverted" in text and self._conflicts_are_true(text),
            ),
            "cloud refused": ("by object|does not exist", self._is_beyond_deed(text)),
        }
        return next((name for name, (said, is_so) in causes.items() if is_so and re.search(said, text)), None)

    def _conflicts_are_true(self, text: str) -> bool:
        today, goal = self._log.records, self._goal
        again = re.findall(r"^\s*(.*) was changed again by", text, re.MULTILINE)
        changed = {
            each.address
            for resource, left in self._left.items()
            for each in (today.get(resource), left, goal.get(resource))
            if each and not _are_alike(today.get(resource), left)
        } | {
            step.event["address"]
            for step in self._log.steps
            if step.event["resource"] in self._left
            if not _are_alike(today.get(step.event["resource"]), self._left[step.event["resource"]])
        }
        addresses = [each.address for each in goal.values()]
        going = {today[at].address for at in self._left.keys() & today.keys() - goal.keys()}
        names = [(TYPES[each.type].api, _attributes(each)["name"]) for each in goal.values()]
        inputs = {at for each in goal.values() for at in each.facts.get("dependencies", ())}
        others = {
            "is another resource's address now": len(set(addresses)) < len(addresses) or self._is_narrowed,
            "which would go": any(
                going.intersection(each.facts.get("dependencies", ())) for each in today.values()
            ),
            "which is gone now": not inputs <= set(addresses),
            "cannot come back": len(set(names)) < len(names) or self._is_narrowed,
        }
        named = [is_so for said, is_so in others.items() if said in text]
        return bool(again or named) and changed.issuperset(again) and all(named)

    def _is_beyond_deed(self, text: str) -> bool:
        """The cloud refused for an object that the command had no say over, or a parent gone even then."""
        recorded = {serial for each in self._log.records.values() for serial in each.serials}
        ours = recorded - self._world.log.forgotten.keys()
        if self._arguments[0] == "revert":
            ours &= {
                serial
                for at in self._left.keys() & self._log.records.keys()
                for serial in self._log.records[at].serials
            }
        in_the_way = [int(serial) for serial in re.findall(r"by object (\d+)", text)]
        is_orphaned = any(
            _attributes(each)["parent"] and not self._parent_of(each) for each in self._goal.values()
        )
        is_stale = any(serial not in self._objects for serial in recorded)
        names = [(TYPES[each.type].api, _attributes(each)["name"]) for each in self._goal.values()]
        if self._is_narrowed or len(set(names)) < len(names):
            return True
        if "parent does not exist" in text:
            return is_orphaned or (is_stale and self._arguments[0] == "revert")
        return bool(in_the_way) and any(
            serial in self._objects and serial not in ours for serial in in_the_way
        )


def _versions(log: StoredLog) -> Iterator[StoredStep]:
    return (step for step in log.steps if step.topic.startswith("resource.") and "resealed" not in step.topic)


def _attributes(record: StoredRecord) -> dict[str, Any]:
    assert record.current is not None
    return record.current


def _are_alike(one: StoredRecord | None, other: StoredRecord | None) -> bool:
    """Declared by one spec in one place, whichever objects they hold."""
    if not (one and other):
        return one is other
    names = ("zone", "label", "tier", "size", "tags", "parent", "name_prefix")
    settings = [each.current and [each.current[name] for name in names] for each in (one, other)]
    places = [(each.address, each.facts.get("snapshot"), each.facts.get("tainted")) for each in (one, other)]
    return settings[0] == settings[1] and places[0] == places[1] and one.facts.get("snapshot") is not None
