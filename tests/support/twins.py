"""One description of an estate, run through OpenTofu and through deed, with every difference listed.

    R("random_pet", "a", length=2)                       a resource
    R("local_file", "f", content="${random_pet.a.id}")   references and templates are written as in HCL
    Step(resources, replace=[...], drift=function)       one plan and apply

Each tool has its own directory and objects, so what a provider draws at random differs between them. Such
values are paired when they first appear, and must correspond from then on.
"""

import json
import re
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from deed import Estate
from deed.domain.values.schema import DYNAMIC, Family
from deed.domain.values.shapes import is_set, member
from deed.domain.values.value import UNKNOWN

_REFERENCE = re.compile(r"\$\{([^}]+)\}")
_ACTIONS = {("delete", "create"): "replace", ("create", "delete"): "replace, creating first"}
_REASONS = {
    "replace_because_tainted": "failed",
    "replace_by_request": "requested",
    "replace_by_triggers": "dependency",
}


class R:
    def __init__(
        self, type, name, /, *, lifecycle=None, depends_on=(), moved_from=None, import_id=None, **settings
    ):
        self.type, self.name, self.settings = type, name, settings
        self.lifecycle, self.depends_on = lifecycle or {}, list(depends_on)
        self.moved_from = moved_from
        self.import_id = (
            dict.fromkeys(("tofu", "deed"), import_id) if isinstance(import_id, str) else import_id
        )
        self.address = f"{type}.{name}"
        self.mode, _, self.bare_type = type.rpartition(".")
        self.provider = self.bare_type.partition("_")[0]

    def but(self, **changes):
        own = {"lifecycle": self.lifecycle, "depends_on": self.depends_on}
        settings = {name: each for name, each in (own | self.settings | changes).items() if each is not None}
        return R(self.type, self.name, **settings)


@dataclass
class Step:
    resources: list
    replace: list = field(default_factory=list)
    exclude: list = field(default_factory=list)
    drift: object = None  # called with each tool's directory first
    expect: dict = field(default_factory=dict)  # actions by address, so that agreeing on nothing is no pass


def hcl_json(resources, providers, block_for):
    document = defaultdict(lambda: defaultdict(dict))
    for each in resources:
        block = block_for(each)
        body = {name: _spelled_out(member(block, name), value) for name, value in each.settings.items()}
        meta = {"lifecycle": each.lifecycle, "depends_on": each.depends_on}
        document[each.mode or "resource"][each.bare_type][each.name] = body | {
            k: v for k, v in meta.items() if v
        }
    lists = {
        "moved": [{"from": each.moved_from, "to": each.address} for each in resources if each.moved_from],
        "import": [
            {"id": each.import_id["tofu"], "to": each.address} for each in resources if each.import_id
        ],
    }
    return json.dumps({"provider": providers, **document, **{k: v for k, v in lists.items() if v}}, indent=1)


def _spelled_out(shape, value):
    """In JSON, tofu wants every attribute of an object."""
    element = getattr(shape, "element", None)
    if element and element.kind == "object" and isinstance(value, list):
        return [dict.fromkeys(element.attributes) | item for item in value]
    return value


def cue_text(resources, providers):
    lines = ["package twin"]
    lines += [f'import {name}P "pravo.dev/providers/hashicorp/{name}"' for name in providers]
    lines += [f"${name}: {name}P.#Provider & {_cue(settings)}" for name, settings in providers.items()]
    for each in resources:
        family = {"": "#Resource", "data": "#Data", "ephemeral": "#Ephemeral"}[each.mode]
        lifecycle = dict(each.lifecycle)
        if lifecycle.get("ignore_changes") == "all":
            lifecycle["ignore_changes"] = ["*"]
        if "replace_triggered_by" in lifecycle:
            lifecycle["replace_triggered_by"] = [f"${{{at}}}" for at in lifecycle["replace_triggered_by"]]
        meta = {
            "$lifecycle": lifecycle,
            "$depends_on": [f"${{{address}}}" for address in each.depends_on],
            "$from": each.moved_from,
            "$import": each.import_id and each.import_id["deed"],
        }
        body = _cue(each.settings | {name: value for name, value in meta.items() if value})
        first, *rest = each.address.split(".")
        labels = ": ".join([first, *map(json.dumps, rest)])  # in quotes, they hide no other name
        lines.append(f"{labels}: ${each.provider}.{family}.{each.bare_type} & {body}")
    return "\n".join(lines) + "\n"


def _cue(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {_cue(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_cue, value)) + "]"
    if isinstance(value, str) and (whole := _REFERENCE.fullmatch(value)):
        return whole[1]
    return _REFERENCE.sub(r"\\(\1)", json.dumps(value, ensure_ascii=False))


class Tofu:
    def __init__(self, program, directory):
        self.program, self.directory = program, directory
        directory.mkdir(exist_ok=True)

    def __call__(self, *arguments, exits=(0,)):
        done = subprocess.run(
            [self.program, arguments[0], "-no-color", *arguments[1:]],
            cwd=self.directory,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert done.returncode in exits, done.stdout[-6000:] + done.stderr
        return done.stdout

    def apply(self, hcl):
        (self.directory / "main.tf").write_text(hcl)
        self("init")
        self("apply", "-auto-approve")

    def finds_no_change(self, *arguments):
        assert "No changes." in self("plan", "-detailed-exitcode", *arguments)


class Twins:
    def __init__(self, tofu, root, pool, providers, deed_providers=None, *, is_random, language="cue"):
        """`is_random(address)`: whether the two tools' objects may differ where a plan said unknown."""
        self.tofu, self.directory = Tofu(tofu, root / "tofu"), root / "deed"
        self.directory.mkdir()
        self.estate = Estate(self.directory)
        self._language = language
        self._pool, self._is_random = pool, is_random
        self._providers = providers, deed_providers or providers
        self._pairs = defaultdict(set)  # tofu's random values, each with deed's

    def pair(self, theirs, ours):
        self._pairs[theirs].add(ours)

    def write(self, resources):
        hcl = hcl_json(resources, self._providers[0], lambda each: self._block(each.address))
        (self.tofu.directory / "main.tf.json").write_text(hcl)
        if self._language == "cue":
            (self.directory / "main.cue").write_text(cue_text(resources, self._providers[1]))
        else:
            (self.directory / "main.tf.json").write_text(hcl)
        if not (self.tofu.directory / ".terraform").exists():
            self.tofu("init")

    def run(self, step, *, apply=None):
        """Gives deed's actions and the differences, both by address. `apply` stands in for deed's."""
        self.write(step.resources)
        for directory in (self.tofu.directory, self.directory) if step.drift else ():
            step.drift(directory)
        with ThreadPoolExecutor() as beside:
            running = beside.submit(self._run_tofu, step)
            attended = {"approve": lambda plan: True, "reveal_sensitive": True}
            narrowing = {"replace": step.replace, "exclude": step.exclude}
            if not apply:
                self.estate.plan(out=self.directory / "plan", **narrowing)
                our_plan = self.estate.terraform_plan(self.directory / "plan", reveal_sensitive=True)
            result = apply() if apply else self.estate.apply(**narrowing, **attended)
        theirs, ours = _tofu_rows(running.result()), _deed_rows(result.plan)
        self.estate.export_tfstate(self.directory / "state.json")
        their_state = _objects(self.tofu.directory / "terraform.tfstate")
        our_state = _objects(self.directory / "state.json")
        for address in their_state.keys() & our_state.keys():
            if self._is_random(address) and "after" in theirs.get(address, ()):
                self._pair(
                    theirs[address]["after"], their_state[address]["after"], our_state[address]["after"]
                )
        differences = defaultdict(list)
        for stage, left, right in (("plan", theirs, ours), ("state", their_state, our_state)):
            for address in left.keys() | right.keys():
                found = self._compare_rows(address, left.get(address, {}), right.get(address, {}))
                differences[address] += [f"{stage}: {address}{each}" for each in found]
        for address, found in () if apply else self._compare_documents(running.result(), our_plan):
            differences[address].append(f"--terraform-json: {address}{found}")
        actions = {address: row["action"] for address, row in ours.items()}
        return actions, {address: found for address, found in differences.items() if found}

    def _run_tofu(self, step):
        flags = [*(f"-replace={at}" for at in step.replace), *(f"-exclude={at}" for at in step.exclude)]
        self.tofu("plan", "-out=plan", *flags)
        document = json.loads(self.tofu("show", "-json", "plan"))
        self.tofu("apply", "plan")
        return document

    def _compare_documents(self, *documents):
        theirs, ours = (
            {
                each["address"]: each
                for each in document.get("resource_changes", ())
                if each["mode"] != "ephemeral"
            }
            for document in documents
        )
        if theirs.keys() == ours.keys() and list(theirs) != list(ours):
            yield from ((address, " is out of order") for address in ours)
        for address in theirs.keys() | ours.keys():
            left, right = (dict(side.get(address, {})) for side in (theirs, ours))
            changes = [dict(side.pop("change", {})) for side in (left, right)]
            for side in ("before", "after"):
                values = (change.pop(side, None) for change in changes)
                yield from (
                    (address, each) for each in self._compare(self._block(address), *values, f" {side}")
                )
            for change in changes:  # each tool has an id of its own to import
                change["importing"] = list(change.get("importing", ()))
                change["replace_paths"] = sorted(change.get("replace_paths", ()), key=str)  # a set, to tofu
            yield from (
                (address, each) for each in self._compare(DYNAMIC, left | changes[0], right | changes[1], "")
            )

    def _block(self, address):
        *mode, type_name, _ = address.split(".")
        schema = self._pool.schema(f"registry.opentofu.org/hashicorp/{type_name.partition('_')[0]}")
        return schema.of_type(Family(mode[0]) if mode else Family.RESOURCE, type_name).block

    def _pair(self, planned, theirs, ours):
        if isinstance(theirs, dict) and isinstance(ours, dict):
            for key in theirs.keys() & ours.keys():
                self._pair(planned.get(key) if isinstance(planned, dict) else planned, theirs[key], ours[key])
        elif isinstance(theirs, list) and isinstance(ours, list):
            inner = planned if isinstance(planned, list) else [planned] * len(theirs)
            for each in zip(inner, theirs, ours, strict=False):
                self._pair(*each)
        elif (
            planned is UNKNOWN and theirs != ours and type(theirs) is type(ours) and type(ours) in (str, int)
        ):
            self._pairs[theirs].add(ours)

    def _compare_rows(self, address, theirs, ours):
        for key in sorted(theirs.keys() | ours.keys()):
            if key == "after":
                yield from self._compare(self._block(address), theirs.get(key), ours.get(key), "")
            elif theirs.get(key) != ours.get(key):
                yield f" {key}: tofu {theirs.get(key)!r}, deed {ours.get(key)!r}"

    def _compare(self, shape, theirs, ours, path):
        if isinstance(theirs, dict) and isinstance(ours, dict):
            for key in sorted(theirs.keys() | ours.keys()):
                yield from self._compare(member(shape, key), theirs.get(key), ours.get(key), f"{path}.{key}")
        elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
            unmatched = list(ours)
            for index, item in enumerate(theirs):
                inner, place = member(shape, index), f"{path}[{index}]"
                choices = unmatched if is_set(shape) else unmatched[:1]
                best = min(choices, key=lambda other: len(list(self._compare(inner, item, other, place))))
                unmatched.remove(best)
                yield from self._compare(inner, item, best, place)
        elif not self._correspond(theirs, ours):
            yield f"{path}: tofu {theirs!r}, deed {ours!r}"

    def _correspond(self, theirs, ours):
        if type(theirs) is not type(ours) or isinstance(theirs, dict | list):
            return str(theirs) == str(ours) and not isinstance(theirs, str) and not isinstance(ours, str)
        if theirs == ours or ours in self._pairs.get(theirs, ()):
            return True
        return isinstance(theirs, str) and any(
            self._correspond(theirs.replace(their_part, "\0"), ours.replace(our_part, "\0"))
            for their_part, our_parts in self._pairs.items()
            if isinstance(their_part, str) and their_part and their_part in theirs
            for our_part in our_parts
            if our_part and our_part in ours
        )


def _tofu_rows(plan):
    rows = {}
    for each in plan.get("resource_changes", ()):
        change = each["change"]
        action = _ACTIONS.get(tuple(change["actions"]), change["actions"][0])
        if action == "no-op":
            action = "move" if "previous_address" in each else "import" if "importing" in change else None
        if action and each["mode"] != "ephemeral":
            after = _with_unknowns(change["after"], change["after_unknown"])
            forcing = {path[0] for path in change.get("replace_paths", ())}
            rows[each["address"]] = _row(action, after, forcing, _REASONS.get(each.get("action_reason")))
    return rows


def _deed_rows(plan):
    rows = {}
    for row in plan.rows:
        if row.action not in ("no-op", "amend"):  # tofu amends its notes without a word
            forcing = {re.match(r"\w+", path)[0] for path in row.requires_replace}
            action = row.action + ", creating first" * row.create_before_destroy
            reason = row.reason if row.reason in ("failed", "requested") or not forcing else None
            rows[row.address] = _row(action, row.after, forcing, reason)
    return rows


def _row(action, after, forcing, reason):
    return {"action": action, "after": after, "forcing": forcing, "reason": reason}


def _with_unknowns(value, unknown):
    if unknown is True:
        return UNKNOWN
    if isinstance(unknown, dict) and isinstance(value, dict):
        return {key: _with_unknowns(value.get(key), unknown.get(key)) for key in value | unknown}
    if isinstance(unknown, list) and isinstance(value, list):
        return [_with_unknowns(*each) for each in zip(value, unknown, strict=True)]
    return value


def _objects(file):
    resources = json.loads(file.read_text())["resources"] if file.exists() else []
    return {
        f"{resource['type']}.{resource['name']}": {
            "after": instance["attributes"],
            "schema version": instance["schema_version"],
            "status": instance.get("status"),
            "create_before_destroy": instance.get("create_before_destroy", False),
            "sensitive": sorted(
                json.dumps(path, sort_keys=True) for path in instance["sensitive_attributes"]
            ),
        }
        for resource in resources
        if resource["mode"] == "managed"
        for instance in resource["instances"]
    }
