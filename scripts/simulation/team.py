"""In some histories the actors are a team, and each change must be proposed and approved by another."""

import base64
import hashlib
import json
import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from .invariants import Violation
from .process import Actor, Process

if TYPE_CHECKING:
    from .world import World

_ROLES = ("--role", "admin,apply,approve")
_OF_THE_PLAN = ("--only", "--exclude", "--replace", "--reuse", "--allow-destroy")
_PLANNING = {"apply": ["plan"], "destroy": ["plan", "--destroy"]}
_GONE_HEAD = re.compile(r"(/\S+/heads/\S+\.json)")


def signing_seed(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def signing_key(name: str) -> str:
    return base64.b64encode(signing_seed(name)).decode()


class Team:
    """The first actor is never removed. The others may be, even in mid-apply, and are added again later."""

    def __init__(self, world: "World") -> None:
        self._world = world
        self._admin, *self._others = world.actors
        self._identities: dict[str, str] = {}
        self._unapproved: list[Process] = []
        self.founding_links = 0

    def found(self) -> None:
        world, admin = self._world, self._admin
        world.run(admin, "team", "init", *_ROLES, quietly=True)
        for actor in (*self._others, world.auditor):
            shutil.copy(admin.project / "deed.toml", actor.project)
            self._identities[actor.name] = world.run(actor, "team", "id", quietly=True).text.strip()
            roles = ("--role", "read") if actor is world.auditor else _ROLES
            world.run(admin, "team", "add", actor.name, self._identities[actor.name], *roles, quietly=True)
        world.run(admin, "team", "require", "--approvals", "1", quietly=True)
        self.founding_links = len(world.log.links)

    def remove_someone(self) -> None:
        working = [each.actor for each in self._world.unfinished if each.actor in self._others]
        self._world.run(
            self._admin, "team", "remove", self._world.random.choice(working or self._others).name
        )
        self._world.disturb_others()

    def add_everyone_again(self) -> None:
        """It also gives back the keys that a fallback took."""
        for actor in (*self._others, self._world.auditor):
            roles = ("--role", "read") if actor is self._world.auditor else _ROLES
            adding = (
                "team",
                "add",
                actor.name,
                self._identities[actor.name],
                *roles,
                "--break-glass",
                "back",
            )
            if head := _GONE_HEAD.search(self._world.run(self._admin, *adding).text):
                Path(head[1]).unlink(missing_ok=True)
                self._world.model.note_head_forgotten(self._admin)
                self._world.run(self._admin, *adding)

    def way_to_run(
        self, actor: Actor, arguments: list[str], *, may_be_refused: bool
    ) -> tuple[list[str], bool]:
        """What is typed in place of the command, and whether it may change anything."""
        world, command = self._world, arguments[0]
        if command not in (*_PLANNING, "rollback", "revert") or {"--plan", "--propose"} & set(arguments):
            return arguments, True
        way = world.random.choice(
            ("approved",) * 5 + ("glass",) + ("unproposed", "unapproved") * may_be_refused
        )
        if way == "glass" or any(each.endswith(".plan") for each in arguments):
            return [*arguments, "--break-glass", "urgent"], True
        if way == "unproposed":
            return arguments, "--records-only" in arguments
        planning, applying = (
            _PLANNING.get(command, arguments[:2]),
            arguments[1 if command in _PLANNING else 2 :],
        )
        for flag in _OF_THE_PLAN:
            while flag in applying:
                at = applying.index(flag)
                planning, applying = planning + applying[at : at + 2], applying[:at] + applying[at + 2 :]
        proposed = world.run(actor, *planning, "--propose", "--json")
        proposal = json.loads(proposed.stdout.getvalue() or "{}").get("proposal")
        if proposal is None:  # there is nothing to do, or something in the way: the command itself says which
            return [*arguments, "--break-glass", "nothing to propose"], True
        reviewer = (
            actor
            if way == "unapproved"
            else world.random.choice([each for each in world.actors if each is not actor])
        )
        is_approved = world.run(reviewer, "approve", proposal).exit_code == 0
        if is_approved and reviewer is actor:
            raise Violation("no approval", f"{actor.name} approved their own proposal")
        if not is_approved and not may_be_refused:
            return [*arguments, "--break-glass", "nobody can approve"], True
        return ["apply", proposal, *applying], is_approved

    def expect_no_change(self, process: Process) -> None:
        self._unapproved.append(process)

    def check(self) -> None:
        for process in (each for each in self._unapproved if each.calls):
            raise Violation(
                "no approval", f"deed {' '.join(process.typed)} changed {process.calls[0].address}"
            )
