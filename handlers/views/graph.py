"""One node for each address, the modules that hold them, and the edges between them."""

from collections import Counter
from functools import lru_cache
from typing import Any

from ...domain.address import Address, address_steps, format_address
from ...domain.state.history import RecordRow
from ...domain.state.locks import Lock
from ..documents import own_fields
from .recorded import Recorded
from .spec_view import Declared
from .view_model import Moment, ViewModel

_SLIGHT = ("read", "note")  # locks under which the object itself does not change


def graph(model: ViewModel, moment: Moment) -> dict[str, Any]:
    recorded, is_now = model.recorded, moment.at is None
    drawing = _Drawing(model)
    if moment.at is None:
        drawing.draw_present()
    elif recorded:
        drawing.draw_past(recorded, moment.at, moment.since)
    nodes = drawing.nodes
    plan = model.planned if is_now else None
    return {
        "project": model.project,
        "environment": model.environment,
        "versions": model.versions,
        "revision": recorded.last_revision if recorded else 0,
        "link": recorded.store.position().link if recorded else 0,
        "at": moment.at,
        "since": moment.since,
        "spec_loads": model.declared is not None,
        "nodes": list(nodes.values()),
        "modules": _modules(nodes, model.declared if is_now else None),
        "edges": [
            {"from": dependency, "to": address}
            for address, dependencies in drawing.dependencies.items()
            for dependency in dependencies
            if dependency in nodes
        ],
        "outputs": [
            {
                "name": output.name,
                "description": model.withholder.text(output.description),
                "value": model.withholder.output(output),
            }
            for output in (recorded.outputs(moment.at) if recorded else ())
        ],
        "output_changes": _output_changes(model, moment),
        "plan": plan and plan.summary(model.withholder),
        "locks": _lock_holders(model) if is_now else [],
        "in_doubt": doubts(model) if is_now else [],
        "warnings": model.warnings,
    }


@lru_cache(maxsize=2**16)
def place_of(address: Address) -> tuple[Address | None, str]:
    """The module that holds the address, and its name there."""
    *above, last = address_steps(address)
    return format_address(above) or None, f"[{last}]" if isinstance(last, int) else last


def modules_above(address: Address) -> list[Address]:
    """Nearest first."""
    module = place_of(address)[0]
    return [module, *modules_above(module)] if module else []


def doubts(model: ViewModel) -> list[dict[str, Any]]:
    intents = model.recorded.intents if model.recorded else ()
    return [
        own_fields(intent) | {"command": model.command("recover", intent.address)}
        for intent in intents
        if intent.holder != "running"
    ]


def described_lock(model: ViewModel, lock: Lock) -> dict[str, Any]:
    return own_fields(lock) | {"reason": lock.reason and model.withholder.text(lock.reason)}


def holds(lock: Lock, address: Address) -> bool:
    return lock.address == address or (lock.kind == "freeze" and lock.address in modules_above(address))


class _Drawing:
    def __init__(self, model: ViewModel) -> None:
        self._model = model
        self.nodes: dict[Address, dict[str, Any]] = {}
        self.dependencies: dict[Address, list[Address]] = {}

    def draw_present(self) -> None:
        model = self._model
        declared, rows = model.declared, model.rows(None)
        for address, node in declared.nodes.items() if declared else ():
            assert declared is not None
            self._add(address, rows.get(address), "both" if address in rows else "spec")
            self.dependencies[address] = declared.dependencies(node)
        for address, row in rows.items():
            if address not in self.nodes:
                undecided = declared is not None and declared.declaration.may_yet_declare(address)
                node = self._add(address, row, "both" if undecided else "state")
                metadata = row.step.event.metadata
                if declared and (target := declared.moves_to(address)):
                    node["moves_to"] = target
                elif undecided or (metadata and metadata.unclaimed):
                    node["undecided" if undecided else "unclaimed"] = True
        if model.recorded:
            self._add_marks(model.recorded)
        if planned := model.planned:
            for address, row in planned.rows.items():
                if address not in self.nodes and row.action != "delete":  # a stale plan's, since undeclared
                    self._add(address, None, "spec").update(mode=row.mode, type=row.type)
            for address, node in self.nodes.items():
                node["action"] = planned.action(address)

    def draw_past(self, recorded: Recorded, revision: int, since: int | None) -> None:
        for address, row in recorded.rows(revision).items():
            self._add(address, row, "both")
        for address, found in recorded.differences(
            revision - 1 if since is None else since, revision
        ).items():
            if address not in self.nodes and found.before:
                self._add(address, RecordRow(found.before), "state")
            if address in self.nodes:
                self.nodes[address]["action"] = found.action

    def _add(self, address: Address, row: RecordRow | None, presence: str) -> dict[str, Any]:
        model = self._model
        module, name = place_of(address)
        _, mode, type = model.kind_of(address, row) or ("", "managed", "")
        node = {"address": address, "name": name, "module": module, "mode": mode, "type": type}
        self.nodes[address] = node = node | {"presence": presence}
        if row and model.recorded and (metadata := row.step.event.metadata):
            node["revision"] = row.step.event.revision
            self.dependencies[address] = list(metadata.dependencies)
            record = model.recorded.record(row.step.event)
            if record and (obj := record.current):
                block = model.schemas.of_record(record)
                if obj.secret or model.withholder.reasons(block, obj.object.attributes):
                    node["sensitive"] = True
            if metadata.tainted:
                node["tainted"] = True
        return node

    def _add_marks(self, recorded: Recorded) -> None:
        for address, mark in recorded.marks.items():
            self.nodes[address]["mark"] = mark.seen.status
        for intent in recorded.intents:
            if intent.address not in self.nodes:
                self._add(intent.address, None, "spec")["type"] = intent.type
            if intent.holder != "running":
                self.nodes[intent.address]["in_doubt"] = True
        # Any other lock on the same address stands before a slight one.
        kinds = {
            lock.address: lock.kind
            for lock in sorted(recorded.locks, key=lambda lock: lock.kind not in _SLIGHT)
        }
        for address, node in self.nodes.items() if kinds else ():
            if any(kinds.get(module) == "freeze" for module in modules_above(address)):
                node["lock"] = "freeze"
            elif address in kinds:
                node["lock"] = kinds[address]


def _modules(nodes: dict[Address, Any], declared: Declared | None) -> list[dict[str, Any]]:
    counts = Counter(module for address in nodes for module in reversed(modules_above(address)))
    modules = []
    for path, count in counts.items():
        parent, name = place_of(path)
        places = declared.places(path) if declared else (None, None)
        instance, definition = (place and own_fields(place) for place in places)
        modules.append(
            {"path": path, "name": name, "parent": parent, "count": count}
            | {"instance": instance, "definition": definition}
        )
    return modules


def _output_changes(model: ViewModel, moment: Moment) -> list[dict[str, Any]]:
    if moment.at is None or model.recorded is None:
        return []
    revisions = moment.at - 1 if moment.since is None else moment.since, moment.at
    old, new = ({each.name: each for each in model.recorded.outputs(revision)} for revision in revisions)
    show = model.withholder.output
    return [
        {
            "name": name,
            "before": show(old.get(name), new.get(name)),
            "after": show(new.get(name), old.get(name)),
        }
        for name in sorted(old.keys() | new)
        if old.get(name) != new.get(name)
    ]


def _lock_holders(model: ViewModel) -> list[dict[str, Any]]:
    """One entry for each holder, since an apply may hold thousands."""
    locks = [lock for lock in (model.recorded.locks if model.recorded else ()) if lock.kind not in _SLIGHT]
    counts = Counter(lock.txn for lock in locks)
    first = {lock.txn: lock for lock in reversed(locks)}
    return [described_lock(model, lock) | {"count": counts[txn]} for txn, lock in first.items()]
