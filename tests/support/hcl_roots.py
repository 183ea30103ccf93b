"""One root of .tf files, planned and applied by deed's engine and by OpenTofu, each in a copy of its own."""

import asyncio
import json
import os
import subprocess
from decimal import Decimal

from deed.domain.address import format_address
from deed.domain.events import OutputRecorded, Position
from deed.domain.plans.apply_events import ApplyEvents, Provenance
from deed.domain.plans.order import order_of
from deed.domain.plans.plan import Action, PlanOptions
from deed.domain.state.prior_state import PriorState
from deed.domain.terraform.addresses import parts_of
from deed.domain.values.shapes import is_set, member
from deed.domain.values.value import UNKNOWN, untyped
from deed.engine.applier import apply_plan
from deed.engine.context import Context
from deed.engine.journal import Journal
from deed.engine.planner import make_plan
from deed.providers.pool import ProviderPool
from deed.spec import hcl
from deed.spec.hcl.config.variables import text_of


class Deed:
    """The engine, with its records in memory."""

    def __init__(self, root, installed, **reading):
        self.root, self.reading = root, reading
        self.pool = ProviderPool(installed, root=root)
        self.records = {}
        self.values = {}  # of the outputs, after an apply

    def spec(self, **inputs):
        self.files = hcl.ProjectFiles.on_disk(self.root)
        given = hcl.Inputs(**{"system": {"cwd": str(self.root)}, **inputs})
        self._configuration = hcl.read(self.files, given, **self.reading)
        return hcl.load(self._configuration, self.pool.schema)

    def declaration(self, **inputs):
        return self.spec(**inputs).declaration

    def secret_variable(self, name):
        name, configuration = name.removeprefix("TF_VAR_"), self._configuration
        given = configuration.assignments.get(name)
        return given and text_of(configuration.root.module.variables[name], given)

    def _current(self):
        return PriorState(Position(estate="", link=0, hash=""), self.records)

    def plan(self, **inputs):
        declaration = self.declaration(**inputs)
        return asyncio.run(make_plan(declaration, self._current(), PlanOptions(), Context(self.pool, self)))

    def apply(self, **inputs):
        """Gives the plan. One round only, so that a test sees what was deferred."""
        plan = self.plan(**inputs)
        assert plan.obstructed == [], [each.obstacle for each in plan.obstructed]
        self.files.seal()
        apply_events = ApplyEvents("txn", plan, self._current(), {}, lambda address: Provenance(None))
        written = []
        journal = Journal(written.extend)
        applying = apply_plan(plan, order_of(plan), apply_events, journal, Context(self.pool, self))
        applied = asyncio.run(applying)
        self.records = apply_events.working_state.records
        outputs = [each for each in [*journal.unwritten, *written] if isinstance(each, OutputRecorded)]
        self.values = {each.name: each.payload.value for each in outputs}
        for failure in applied.failures.values():
            raise failure
        return plan

    def attributes(self, address):
        return untyped(self.records[address].attributes)


class Tofu:
    def __init__(self, root, program):
        self.root, self.program = root, program

    def run(self, *words, check=True, env=None):
        done = subprocess.run(
            [self.program, words[0], "-no-color", *words[1:]],
            cwd=self.root,
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def plan(self, *flags, env=None):
        self.run("init", "-input=false", "-backend=false", *flags, env=env)
        self.run("plan", "-input=false", "-out=plan.bin", *flags, env=env)
        return json.loads(self.run("show", "-json", "plan.bin", env=env).stdout, parse_float=Decimal)

    def apply(self, *flags, env=None):
        plan = self.plan(*flags, env=env)
        self.run("apply", "plan.bin", env=env)
        return plan

    def error(self):
        """What it says of a root that it refuses."""
        done = self.run("init", "-input=false", check=False)
        done = done if done.returncode else self.run("plan", "-input=false", check=False)
        assert done.returncode == 1, done.stdout
        return " ".join(done.stderr.split())


def deed_address(address):
    return format_address(step for part in parts_of(address) for step in part if step is not None)


def _with_unknowns(value, unknown):
    if unknown is True:
        return UNKNOWN
    if isinstance(unknown, dict) and isinstance(value, dict):
        return {key: _with_unknowns(value.get(key), unknown.get(key)) for key in {*value, *unknown}}
    if isinstance(unknown, list) and isinstance(value, list):
        return list(map(_with_unknowns, value, unknown))
    return value


def _comparable(shape, value):
    if isinstance(value, dict):
        return {key: _comparable(member(shape, key), value[key]) for key in sorted(value)}
    if isinstance(value, list):
        items = [_comparable(member(shape, at), each) for at, each in enumerate(value)]
        return sorted(items, key=repr) if is_set(shape) else items
    return value


def rows_of(plan, tofu_plan):
    """Each tool's action, former address and planned values, by address. Data that is read at once has no row."""
    moved_from = {new: old for old, new in plan.edits.moves.items()}
    blocks = {each.address: each.block for each in plan.changes}
    ours = {
        each.address: (
            each.action.value,
            moved_from.get(each.address),
            each.imported,
            each.planned and _comparable(each.block, untyped(each.planned.object.attributes)),
        )
        for each in plan.changes
        if each.mode == "managed" or each.action is not Action.NOOP
    }
    theirs = {}
    for row in tofu_plan.get("resource_changes", ()):
        change, address = row["change"], deed_address(row["address"])
        after = _with_unknowns(change["after"], change.get("after_unknown"))
        if row["mode"] != "ephemeral":
            former = deed_address(row["previous_address"]) if "previous_address" in row else None
            # deed deletes a record where it is, and tofu moves it first.
            address, former = (
                (former, None) if former and change["actions"] == ["delete"] else (address, former)
            )
            theirs[address] = (
                "replace" if len(change["actions"]) == 2 else change["actions"][0],
                former,
                "importing" in change,
                _comparable(blocks[address], after) if blocks.get(address) else after,
            )
    return ours, theirs


def outputs_of(plan, tofu_plan):
    """The engine takes an output with any unknown part for wholly unknown."""
    ours = {each.name: untyped(each.after.value) for each in plan.outputs if each.after}
    theirs = {
        format_address([name]): UNKNOWN if _any_flag(each["after_unknown"]) else each.get("after")
        for name, each in tofu_plan.get("output_changes", {}).items()
        if each["actions"] != ["delete"]
    }
    return ours, theirs


def _any_flag(unknown):
    parts = unknown.values() if isinstance(unknown, dict) else unknown if isinstance(unknown, list) else ()
    return unknown is True or any(map(_any_flag, parts))
