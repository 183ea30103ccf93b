"""A plan in the format of `tofu show -json`, which policy and cost tools read."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, cast

from ..address import Address, address_steps
from ..plans.plan import UNPLANNED, Action, Change, OutputChange, Plan
from ..records.record import Mode, Output, Record, ResourceObject
from ..secrets.redaction import Redacted, redact, up_to_secret
from ..values.schema import DYNAMIC, Block
from ..values.value import NO_PATHS, WHOLE, Paths, is_known
from .addresses import as_name
from .plan_addresses import PlanAddress, PlanAddresses
from .plan_values import known_part, sensitive_mask, unknown_mask
from .state_writer import marked_paths

_FORMAT = "1.2"
_COMPATIBLE_WITH = "1.11.0"  # the OpenTofu whose output the tests compare with
_REPLACE_REASONS = {
    "failed": "replace_because_tainted",
    "requested": "replace_by_request",
    "dependency": "replace_by_triggers",
    "provider": "replace_because_cannot_update",
}


def plan_document(
    plan: Plan, recorded: Mapping[Address, Record], created: datetime, *, reveal: bool
) -> Redacted:
    """`recorded` is the records as they were before the plan's moves."""
    return cast(Redacted, _PlanWriter(plan, recorded, reveal).document(created))


class _PlanWriter:
    def __init__(self, plan: Plan, recorded: Mapping[Address, Record], reveal: bool) -> None:
        self._plan, self._reveal = plan, reveal
        rows = [each for each in plan.changes if each.action not in UNPLANNED]
        self._addresses = PlanAddresses(plan, recorded)
        self._rows = sorted(rows, key=lambda each: (self._addresses.of(each).order, each.deposed or ""))

    def document(self, created: datetime) -> dict[str, Any]:
        plan, rows = self._plan, self._rows
        current = [each for each in rows if not each.deposed]
        # A data source that the plan has read is no change: it is in the prior state.
        read = [each for each in current if _is_read(each)]
        changes = [each for each in rows if each.prior or (each.planned and not _is_read(each))]
        outputs = {_output_name(each.name): each for each in plan.outputs if not each.deferred}
        before = [
            *((each, each.prior) for each in current if not each.imported),
            *((each, each.planned) for each in read),
        ]
        return {
            "format_version": _FORMAT,
            "terraform_version": _COMPATIBLE_WITH,
            "planned_values": self._values(
                [(each, each.planned) for each in changes],
                {name: each.after for name, each in outputs.items()},
            ),
            "resource_drift": list(self._drift()),
            "resource_changes": [self._resource_change(each) for each in changes],
            "output_changes": {name: self._output_change(each) for name, each in outputs.items()},
            "prior_state": {
                "format_version": "1.0",
                "terraform_version": _COMPATIBLE_WITH,
                "values": self._values(before, {name: each.before for name, each in outputs.items()}),
            },
            "configuration": self._configuration(),
            "timestamp": created.replace(microsecond=0),
            "complete": not (plan.has_deferred or plan.options.is_narrowed),
            "errored": False,
        }

    def _heading(self, row: Change, obj: ResourceObject) -> dict[str, Any]:
        place = self._addresses.of(row)
        previous = self._addresses.before(row)
        optional = {
            "previous_address": previous != place and str(previous),
            "module_address": place.instance.module,
            "deposed": row.deposed,
        }
        return place.fields(obj) | {name: part for name, part in optional.items() if part}

    def _resource_change(self, row: Change) -> dict[str, Any]:
        obj, node = row.planned or row.prior, self._plan.nodes.get(row.address)
        assert obj is not None
        actions = [row.action.value]
        if row.action is Action.REPLACE:
            actions = ["create", "delete"] if row.deletes_late else ["delete", "create"]
        change = {"actions": actions, **self._sides(row.block, row.prior, row.planned)}
        if row.forcing:
            hidden = NO_PATHS if self._reveal else _either(row.prior, row.planned)
            change["replace_paths"] = sorted(
                (list(up_to_secret(path, hidden)) for path in row.forcing), key=str
            )
        if row.imported and node:
            # An id can be the secret itself, as a password's is.
            import_id = redact(node.import_id, WHOLE if obj.secret else NO_PATHS, reveal=self._reveal)
            change["importing"] = {"id" if isinstance(node.import_id, str) else "identity": import_id}
        reason = self._reason(row)
        return self._heading(row, obj) | {"change": change} | ({"action_reason": reason} if reason else {})

    def _reason(self, row: Change) -> str | None:
        if row.action is Action.REPLACE and row.reason:
            is_forced = row.reason == "dependency" and row.forcing
            return _REPLACE_REASONS["provider" if is_forced else row.reason]
        if row.action is Action.DELETE and not row.deposed and self._plan.options.purpose == "converge":
            return "delete_because_no_resource_config"
        if row.action is Action.READ:
            config = self._plan.nodes[row.address].configure(self._plan.results).value
            return "read_because_dependency_pending" if is_known(config) else "read_because_config_unknown"
        return None

    def _drift(self) -> Iterator[dict[str, Any]]:
        for row in self._rows:
            record, reading = self._plan.records.get(row.address), row.reading
            was = record and (record.deposed.get(row.deposed) if row.deposed else record.current)
            if was and reading and (reading.found is None or reading.drifted):
                sides = self._sides(row.block, was, reading.found)
                yield self._heading(row, was) | {
                    "change": {"actions": ["update" if reading.found else "delete"], **sides}
                }

    def _sides(
        self, block: Block | None, before: ResourceObject | None, after: ResourceObject | None
    ) -> dict[str, Any]:
        block, hidden = block or Block(), _either(before, after)
        old, new = (
            obj and redact(obj.object.attributes, hidden, reveal=self._reveal) for obj in (before, after)
        )
        return {
            "before": known_part(block, old),
            "after": known_part(block, new),
            "after_unknown": {} if is_known(new) else unknown_mask(block, new),
            "before_sensitive": self._sensitive(block, before, hidden),
            "after_sensitive": self._sensitive(block, after, hidden),
        }

    def _sensitive(self, block: Block, obj: ResourceObject | None, hidden: Paths) -> Any:
        """What OpenTofu would mark, and whatever else is hidden here."""
        if obj is None:
            return False
        marked = frozenset(marked_paths(block, obj.object.attributes, obj.secret))
        return sensitive_mask(block, obj.object.attributes, marked if self._reveal else marked | hidden)

    def _output_change(self, change: OutputChange) -> dict[str, Any]:
        before, after = change.before, change.after
        action = "delete" if not after else "no-op" if before == after else "update" if before else "create"
        is_secret = any(each and each.secret for each in (before, after))
        old, new = (
            each and redact(each.value, WHOLE if is_secret else NO_PATHS, reveal=self._reveal)
            for each in (before, after)
        )
        return {
            "actions": [action],
            "before": old,
            "after": known_part(DYNAMIC, new),
            "after_unknown": not is_known(new) and unknown_mask(DYNAMIC, new),
            "before_sensitive": is_secret,
            "after_sensitive": is_secret,
        }

    def _values(
        self, objects: list[tuple[Change, ResourceObject | None]], outputs: Mapping[str, Output | None]
    ) -> dict[str, Any]:
        root: dict[str, Any] = {"resources": []}
        modules: dict[str, dict[str, Any]] = {"": root}
        for row, obj in objects:
            if obj is None:
                continue
            place, module, block = self._addresses.of(row), root, row.block or Block()
            for depth in range(len(place.instance.modules)):
                name = replace(place.instance, modules=place.instance.modules[: depth + 1]).module
                if name not in modules:
                    modules[name] = {"address": name, "resources": []}
                    module.setdefault("child_modules", []).append(modules[name])
                module = modules[name]
            hidden = _either(row.prior, row.planned)
            module["resources"].append(
                place.fields(obj)
                | {
                    "schema_version": obj.object.schema_version,
                    "values": known_part(block, redact(obj.object.attributes, hidden, reveal=self._reveal)),
                    "sensitive_values": self._sensitive(block, obj, hidden),
                }
            )
        shown = {
            name: {"sensitive": bool(each.secret)}
            | (
                {"value": redact(each.value, each.secret, reveal=self._reveal)}
                if is_known(each.value)
                else {}
            )
            for name, each in outputs.items()
            if each
        }
        return {"outputs": shown, "root_module": root}

    def _configuration(self) -> dict[str, Any]:
        """Which provider each resource has, and that provider's plain settings, such as its region."""
        providers: dict[str, Any] = {}
        root: dict[str, Any] = {"resources": []}
        declared: set[tuple[Mode, str]] = set()
        for row in self._rows:
            place = self._addresses.of(row)
            if not row.planned or (row.mode, place.instance.declaration) in declared:
                continue
            declared.add((row.mode, place.instance.declaration))
            binding, module = row.planned.binding, root
            name, _, alias = binding.instance.key.partition(".")
            key = f"{name}.{as_name(alias)}" if alias else name
            settings = redact(binding.config, binding.config_secret)
            providers[key] = {
                "name": name,
                "full_name": binding.instance.source,
                "expressions": {
                    setting: {"constant_value": value}
                    for setting, value in settings.items()
                    if type(value) in (str, int, bool)
                },
            }
            for call, _ in place.instance.modules:
                module = module.setdefault("module_calls", {}).setdefault(
                    call, {"module": {"resources": []}}
                )["module"]
            local = PlanAddress(row.mode, replace(place.instance, modules=(), key=None)).fields(row.planned)
            del local["provider_name"]
            module["resources"].append(local | {"provider_config_key": key, "expressions": {}})
        return {"provider_config": providers, "root_module": root}


def _is_read(row: Change) -> bool:
    return row.mode == "data" and row.action is Action.NOOP


def _either(before: ResourceObject | None, after: ResourceObject | None) -> Paths:
    return (before.secret if before else NO_PATHS) | (after.secret if after else NO_PATHS)


def _output_name(name: Address) -> str:
    steps = address_steps(name)
    return as_name(name) if steps[1:] else str(steps[0])
