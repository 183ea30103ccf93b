"""Holds the audit's answers to the stored rows: the feed, times, blame, and what is called drift."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from .invariants import Violation
from .stored import StoredStep

if TYPE_CHECKING:
    from .world import World

_RESULTS = {"resource.created": ("create", "replace"), "resource.updated": ("update",)}
_OUTSIDE = ("drift.seen", "resource.refreshed", "resource.vanished")


class Audit:
    def __init__(self, world: "World") -> None:
        self._world = world
        self._collected: list[dict[str, Any]] = []  # by a reader that resumes after every step
        self._instants: list[tuple[datetime, int, dict[str, int]]] = []  # with the links and records of then
        self._links: list[str] = []
        self._is_time_sound = True  # no clock has been wrong, and no commit has been lost

    def after_step(self) -> None:
        world, log = self._world, self._world.log
        self._is_time_sound &= log.links[: len(self._links)] == self._links
        self._is_time_sound &= not any(actor.clock_days_ahead for actor in world.actors)
        if log.links == self._links:
            return
        self._links = log.links
        self._collect()
        if any(each.struck and each.struck[-1].site == "commit" for each in world.unfinished):
            return  # its events have their time already, and are not in the log yet
        # Just after the last commit, and before any that is still to come.
        instant = datetime.now(UTC) - timedelta(milliseconds=4)
        serials = {at: each.serials[0] for at, each in log.by_address().items()}
        self._instants.append((instant, len(log.links), serials))

    def at_the_end(self) -> None:
        self.after_step()
        self._check_feed()
        self._check_blame()
        self._check_what_is_called_drift()
        if self._is_time_sound and self._instants and not self._world.model.has_erased_keys():
            instant, _, serials = self._world.random.choice(self._instants)
            self._check_at(instant, serials)
            self._check_since(instant)

    def _collect(self) -> None:
        while True:
            after = ("--after", self._collected[-1]["cursor"]) if self._collected else ()
            read = self._world.model.audit("log", "--jsonl", *after)
            is_lost = bool(after) and not any(link.startswith(after[1].split("-")[2]) for link in self._links)
            if is_lost != ("end of the log that was lost" in read.text) or (read.exit_code and not is_lost):
                raise Violation(
                    "wrong feed", f"after {after}, whose end is {'' if is_lost else 'not '}lost: {read.text}"
                )
            if not is_lost:
                self._collected += map(json.loads, read.stdout.getvalue().splitlines())
                return
            link = self._collected[-1]["cursor"].split("-")[2]
            self._collected = [each for each in self._collected if link not in each["cursor"]]

    def _check_feed(self) -> None:
        def gist(entries: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
            return [
                tuple(map(each.get, ("cursor", "time", "txn", "address", "action", "outcome")))
                for each in entries
            ]

        whole = [json.loads(line) for line in self._answer("log", "--jsonl").splitlines()]
        if gist(whole) != gist(self._collected):
            raise Violation(
                "wrong feed", f"read in parts: {gist(self._collected)}\nread whole: {gist(whole)}"
            )
        steps, done = self._world.log.steps, [each for each in whole if each.get("outcome") == "done"]
        for topic, actions in _RESULTS.items():
            stored = Counter(
                (each.event["txn"], each.event["address"]) for each in steps if each.topic == topic
            )
            told = Counter(
                (each["txn"], each["address"])
                for each in done
                if each["action"] in actions and each["type"] != "output"
            )
            if stored != told:
                raise Violation("wrong feed", f"{topic}: the log has {stored}, and the feed {told}")

    def _check_at(self, instant: datetime, serials: dict[str, int]) -> None:
        if not serials:
            return
        query = "{for at, each in resources if each.attributes != null {(at): each.attributes.serial}}"
        told = json.loads(self._answer("state", "query", query, "--at", instant.isoformat(), "--json"))
        told = told.get("value", told)
        if not told.items() <= serials.items() or self._answer(
            "state", "list", "--at", instant.isoformat()
        ).splitlines() != sorted(serials):
            raise Violation("wrong past", f"at {instant} the records held {serials}, and deed says {told}")

    def _check_since(self, instant: datetime) -> None:
        log = self._world.log
        for address in sorted(log.by_address())[:2]:
            resources = {
                each.event["resource"]
                for each in log.steps
                if each.record and each.event["address"] == address
            }
            later = [
                each for each in log.steps if each.event["resource"] in resources and _time(each) >= instant
            ]
            changed = {each.event["txn"] for each in later if each.topic in (*_RESULTS, "resource.moved")}
            touched = {each.event["txn"] for each in log.steps if _time(each) >= instant}
            told = {
                each["txn"]
                for each in json.loads(self._answer("log", address, "--since", instant.isoformat(), "--json"))
            }
            if not changed <= told <= touched:
                raise Violation(
                    "wrong past", f"since {instant}, {changed} changed {address}, and deed says {told}"
                )

    def _check_blame(self) -> None:
        log = self._world.log
        if self._world.model.has_erased_keys():
            return
        for resource, record in sorted(log.records.items())[:3]:
            label, author = None, None
            for step in (each for each in log.steps if each.event["resource"] == resource):
                if step.topic == "drift.seen" or not (step.record and step.record.current):
                    continue
                is_new = step.topic == "resource.imported" or (
                    step.topic == "resource.created" and not step.event.get("replaces")
                )
                if is_new or step.record.current["label"] != label:
                    label, author = step.record.current["label"], step.event["txn"]
            if label:
                (line,) = json.loads(self._answer("blame", record.address, "label", "--json"))
                if (line["value"], line["txn"]) != (label, author):
                    raise Violation(
                        "wrong blame", f"txn {author} gave {record.address} its label {label}: {line}"
                    )

    def _check_what_is_called_drift(self) -> None:
        world = self._world
        has_a_cause = any(
            "by hand" in line or "state rm" in line or "--records-only" in line for line in world.transcript
        )
        if has_a_cause or any(each.struck or each.has_met_others for each in world.processes):
            return
        for step in (each for each in world.log.steps if each.topic in _OUTSIDE):
            raise Violation(
                "false drift", f"nothing was done outside deed, and the log has {step.topic} {step.event}"
            )

    def _answer(self, *arguments: str) -> str:
        asked = self._world.model.audit(*arguments)
        if asked.exit_code:
            raise Violation("no answer", f"deed {' '.join(arguments)}\n{asked.text}")
        return asked.stdout.getvalue()


def _time(step: StoredStep) -> datetime:
    return datetime.fromisoformat(step.at)
