"""One history's cloud, log, people and processes. Only one process runs at a time, so a seed decides all."""

import asyncio
import fcntl
import math
import os
import shlex
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from unittest.mock import patch

import time_machine
from deed.domain.config.terraform_inputs import Language

from .cloud import Cloud
from .faults import Fault
from .invariants import Model
from .process import Actor, CloudCall, Process
from .seams import simulated_machine
from .spec import Spec, to_cue
from .stored import Reader, StoredLog
from .team import Team, signing_key, signing_seed
from .terraform import forgotten_after, to_terraform, with_terraform_addresses

ACTORS = ("ann", "bob", "cai")
_EPOCH = datetime(2030, 1, 1, tzinfo=UTC)
_IN_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else None  # where syncing costs nothing
_ONE_TEAM_IN = 4
_SIGNALS = {"once": 1, "three times": 3}


class World:
    def __init__(self, root: Path, seed: int, clock: time_machine.Traveller) -> None:
        self.root, self.random = root, Random(seed)
        self.cloud, self.model = Cloud(), Model(self)
        self.actors = [Actor(name, root / name, root / f"{name}.config") for name in ACTORS]
        self.language: Language = "cue"
        self._spec: Spec = {}
        self._forgotten: set[str] = set()
        self.processes: list[Process] = []
        self.transcript: list[str] = []
        self.seconds = 0.0
        self.is_converging = False
        self.log_file, self.key_file = root / "store/log.db", root / "key"
        self.reader = Reader(self.log_file, self.key_file)
        self.running: Process
        self.team = Team(self) if seed % _ONE_TEAM_IN == 0 else None
        self._clock = clock
        self._removed_log = root / "removed.db"
        self._keyrings: dict[str, bytes] = {}  # as each link found it
        self._team_keyrings: dict[str, bytes | None] = {}
        self._log: StoredLog | None = None

    @classmethod
    @contextmanager
    def made(cls, seed: int, language: Language = "cue") -> Iterator["World"]:
        with ExitStack() as stack:
            root = stack.enter_context(tempfile.TemporaryDirectory(prefix="deed-simulation-", dir=_IN_MEMORY))
            world = cls(Path(root), seed, stack.enter_context(time_machine.travel(_EPOCH, tick=False)))
            world.language = language
            ours = {"DEED_STORE": str(world.log_file), "DEED_KEY_FILE": str(world.key_file), "NO_COLOR": "1"}
            others = {name: value for name, value in os.environ.items() if not name.startswith("DEED_")}
            stack.enter_context(patch.dict(os.environ, others | ours, clear=True))
            stack.enter_context(simulated_machine(world))
            stack.callback(world._unwind)
            world._found()
            yield world

    @property
    def spec(self) -> Spec:
        """The newest, which a clone may lag behind."""
        return self._spec

    @spec.setter
    def spec(self, spec: Spec) -> None:
        if self.language == "hcl":
            spec = with_terraform_addresses(spec)
            self._forgotten |= forgotten_after(self._spec, spec)
        self._spec = spec

    @property
    def log(self) -> StoredLog:
        if self._log is None:
            self._log = self.reader.log(None if self.has_log else self._removed_log)
        return self._log

    @property
    def has_log(self) -> bool:
        return not self._removed_log.exists()

    @property
    def unfinished(self) -> list[Process]:
        return [each for each in self.processes if each.is_alive]

    def spills(self) -> list[Path]:
        return sorted(self.root.rglob("*.spill"))

    def check_out(self, actor: Actor, spec: Spec) -> None:
        actor.spec = spec
        for name, text in self.files_of(spec).items():
            (actor.project / name).write_text(text)

    def files_of(self, spec: Spec) -> dict[str, str]:
        return to_terraform(spec, self._forgotten) if self.language == "hcl" else {"main.cue": to_cue(spec)}

    def run(
        self, actor: Actor, *arguments: str, faults: tuple[Fault, ...] = (), quietly: bool = False
    ) -> Process:
        """Returns when the command ends, dies or is paused."""
        typed, may_change = list(arguments), True
        if self.team and self.team.founding_links:
            typed, may_change = self.team.way_to_run(actor, typed, may_be_refused=not self.is_converging)
        process = Process(actor, list(arguments), faults, self.random.getrandbits(32))
        process.typed = typed
        if self.team and not may_change:
            self.team.expect_no_change(process)
        process.at_prompt = self._at_prompt
        self.processes.append(process)
        self.resume(process, quietly=quietly)
        return process

    def resume(self, process: Process, *, quietly: bool = False) -> None:
        self._switch_to(process)
        while process.state == "waiting":
            if "--lock-timeout" in process.arguments:  # what it waits for goes on meanwhile
                for other in (each for each in self.processes if each.state == "paused"):
                    self.resume(other)
            self._switch_to(process)
        if not quietly:
            faults = "".join(f", with {fault}" for fault in process.struck)
            ending = f"exit {process.exit_code}" if process.state == "ended" else process.state
            command = shlex.join(process.typed).replace(str(self.root), "")
            self.transcript.append(f"{process.actor.name}: deed {command}{faults}: {ending}")
        if not process.is_alive:
            self.model.check_command(process)
        if self.team:
            self.team.check()

    def put_log_back(self) -> None:
        if not self.has_log:
            self._removed_log.rename(self.log_file)
            self.transcript.append("the log is put back")

    def disturb_others(self, cause: Process | None = None) -> None:
        for process in self.unfinished:
            process.has_met_others |= process is not cause

    # Called from within the running process

    def strike(self, fault: Fault) -> None:
        process = self.running
        if fault.kind == "death":
            for descriptor in process.file_locks.copy():
                with suppress(OSError):
                    fcntl.flock(descriptor, fcntl.LOCK_UN)
            process.stop("dead")
        elif fault.kind == "pause":
            process.stop("paused")
        elif fault.kind == "cancel":
            process.interrupt(_SIGNALS.get(fault.variant, 2))
        elif fault.kind == "fallback":
            self._fall_back(fault)
        elif fault.kind in ("full disk", "lost connection"):
            process.outage, process.failures_left = fault, 2 if "moment" in fault.variant else math.inf

    def note_commit(self, link: str) -> None:
        self.running.commits.append(link)
        self._keyrings[link], self._log = self.key_file.read_bytes(), None
        self.reader.learn_keys()
        if self.team and self.has_log:
            self._team_keyrings[link] = self.reader.learn_team_keys(signing_seed(ACTORS[0]))
        self.disturb_others(self.running)
        self._pass_time(0.01)

    def note_call(self, call: CloudCall) -> None:
        self.running.calls.append(call)
        self.disturb_others(self.running)
        self.model.note_call(self.running, call)
        self._pass_time(1)

    async def let_others_run(self, at_least: int = 0) -> None:
        for _ in range(at_least + self.running.random.randrange(4)):
            await asyncio.sleep(0)

    def sleep(self, seconds: float) -> None:
        self._pass_time(max(seconds, 5))  # a minute's patience then takes a dozen tries
        self.running.stop("waiting")

    def _at_prompt(self) -> bool:
        if fault := self.running.fault_at("prompt"):
            self.strike(fault)
        return fault is None or fault.kind != "decline"

    def _fall_back(self, fault: Fault) -> None:
        """The log is only appended to, so an older copy of it is its beginning."""
        if not self.has_log:
            return
        before = self.log
        kept = max(self.team.founding_links if self.team else 1, len(before.links) - fault.depth)
        then = self._keyrings[before.links[kept - 1]]
        has_lost_a_key = any(
            line not in self.key_file.read_bytes() for line in then.replace(b",", b"").split()
        )
        if "keyring" in fault.variant or has_lost_a_key:
            self.key_file.write_bytes(then)
        copy = self.log_file if "in place" in fault.variant else self._removed_log
        with closing(sqlite3.connect(self.log_file)) as live, closing(sqlite3.connect(copy)) as older:
            if copy != self.log_file:
                live.backup(older)
            older.execute(
                "DELETE FROM stored_events WHERE rowid > (SELECT rowid FROM stored_events"
                " WHERE originator_id = 'chain' AND originator_version = ?)",
                (kept,),
            )
            if wrapped := self._team_keyrings.get(before.links[kept - 1]):
                older.execute("UPDATE team_keyring SET content = ?", (wrapped,))
            older.commit()
        if copy != self.log_file:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self.log_file}{suffix}").unlink(missing_ok=True)
        if "replaced" in fault.variant:
            copy.rename(self.log_file)
        self._log = None
        self.disturb_others()
        self.model.note_fallback(before)

    def _pass_time(self, seconds: float) -> None:
        self.seconds += seconds
        self._clock.move_to(_EPOCH + timedelta(self.running.actor.clock_days_ahead, self.seconds))

    def _switch_to(self, process: Process) -> None:
        self.running = process
        self._pass_time(0.01)
        os.environ["DEED_CONFIG_DIR"] = str(process.actor.config)
        os.environ["DEED_SIGNING_KEY"] = signing_key(process.actor.name)
        with patch.multiple(sys, stdin=process.stdin, stdout=process.stdout, stderr=process.stderr):
            process.resume()

    def _found(self) -> None:
        first, *others = self.actors
        self.auditor = replace(
            first, name="auditor", project=self.root / "audit", config=self.root / "audit.config"
        )
        first.project.mkdir()
        self.check_out(first, {})
        self.run(first, "apply", "--auto-approve", quietly=True)
        for actor in (*others, self.auditor):
            actor.project.mkdir()
            shutil.copy(first.project / "deed.toml", actor.project)
            self.check_out(actor, {})
        if self.team:
            self.team.found()

    def _unwind(self) -> None:
        for process in self.processes:
            self.running = process
            with patch.multiple(sys, stdout=process.stdout, stderr=process.stderr):
                process.unwind()
