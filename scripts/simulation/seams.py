"""Where the simulation stands in for the machine: time, chance, threads, signals, the disk and providers."""

import asyncio
import errno
import fcntl
import json
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

from deed.cli.progress import ProgressDisplay
from deed.engine import loop
from deed.handlers.project import caller
from deed.providers.install import Installed, Installer
from deed.providers.pool import ProviderPool
from deed.store import file_locks, keyring
from deed.store.sqlite import SQLiteBackend
from eventsourcing.persistence import OperationalError, StoredEvent
from eventsourcing.sqlite import SQLiteApplicationRecorder

from .provider import Schema, SimulatedProvider

if TYPE_CHECKING:
    from .world import World


@contextmanager
def simulated_machine(world: "World") -> Iterator[None]:
    insert, select = SQLiteApplicationRecorder.insert_events, SQLiteApplicationRecorder.select_events
    flock, make_temporary, holder = fcntl.flock, tempfile.mkstemp, SQLiteBackend.holder

    def insert_events(recorder: Any, rows: Sequence[StoredEvent], **options: Any) -> Any:
        process = world.running
        fault = process.fault_at("commit")
        lands_first = fault is not None and fault.takes_effect and fault.kind != "full disk"
        if fault and not lands_first:
            world.strike(fault)
        _fail_during_outage(world, "full disk", "lost connection")
        inserted = insert(recorder, rows, **options)
        world.note_commit(json.loads(rows[-1].state)["hash"])
        if fault and lands_first:
            is_broken_off = fault.kind == "cancel" and process.signal_handler is None
            if is_broken_off or fault.kind in ("death", "lost connection"):
                process.unconfirmed.add(process.commits[-1])
            world.strike(fault)
            _fail_during_outage(world, "lost connection")
        return inserted

    def select_events(recorder: Any, *arguments: Any, **options: Any) -> Any:
        _fail_during_outage(world, "lost connection")
        return select(recorder, *arguments, **options)

    def holder_as_on_a_server(backend: SQLiteBackend, txn: str) -> str:
        is_cut_off = any(
            each.is_alive
            and each.outage
            and each.outage.kind == "lost connection"
            and txn in each.transactions
            for each in world.processes
            if each is not world.running
        )
        return "out of touch" if is_cut_off else holder(backend, txn)

    def tracked_flock(file: Any, operation: int) -> None:
        try:
            flock(file, operation | fcntl.LOCK_NB)
        except BlockingIOError:
            if operation & fcntl.LOCK_NB:
                raise
            raise AssertionError("deed would wait for a lock with no deadline") from None
        for process in world.processes:  # its number was free, so whoever had it has closed it
            process.file_locks.discard(file if isinstance(file, int) else file.fileno())
        if operation & fcntl.LOCK_EX:
            world.running.file_locks.add(file)

    def temporary_file(**options: Any) -> tuple[int, str]:
        process = world.running
        process.stop_if_unwinding()
        is_full = process.outage is not None and "project's disk" in process.outage.variant
        if is_full and Path(options["dir"]).is_relative_to(process.actor.project):
            raise OSError(errno.ENOSPC, "No space left on device")
        return make_temporary(**options)

    async def to_thread(work: Callable[..., Any], *arguments: Any) -> Any:
        await world.let_others_run()
        result = work(*arguments)
        await world.let_others_run()
        return result

    @contextmanager
    def taking_signals(handler: Callable[[int, object], None]) -> Iterator[None]:
        process = world.running
        process.signal_handler = handler
        try:
            yield
        finally:
            process.signal_handler = None

    def new_transaction_id() -> str:
        world.running.transactions.append(secrets.token_hex(8))
        return world.running.transactions[-1]

    async def start(pool: ProviderPool, source: str) -> SimulatedProvider:
        return SimulatedProvider(world)

    installed = Installed(Schema.source, Schema.version, Path(), "simulation", None)
    replacements: list[tuple[object, str, object]] = [
        (SQLiteApplicationRecorder, "insert_events", insert_events),
        (SQLiteApplicationRecorder, "select_events", select_events),
        (SQLiteBackend, "holder", holder_as_on_a_server),
        (fcntl, "flock", tracked_flock),
        (tempfile, "mkstemp", temporary_file),
        (tempfile, "tempdir", str(world.root)),
        (time, "sleep", world.sleep),
        (time, "monotonic", lambda: world.seconds),
        (secrets, "token_hex", lambda size: world.random.randbytes(size).hex()),
        (keyring.Key, "generate", lambda: keyring.Key(world.random.randbytes(32))),
        (keyring, "_SCRYPT", {"n": 2, "r": 1, "p": 1}),
        (asyncio, "to_thread", to_thread),
        (loop, "_instead_of_keyboard_interrupt", taking_signals),
        (file_locks, "process_name", lambda: f"the process of {world.running.actor.name}"),
        (caller, "new_transaction_id", new_transaction_id),
        (ProgressDisplay, "_tick", lambda display, stop: None),
        (Installer, "ensure", lambda *arguments, **options: installed),
        (ProviderPool, "schema", lambda pool, source: Schema()),
        (ProviderPool, "start", start),
    ]
    with ExitStack() as stack:
        for owner, name, replacement in replacements:
            stack.enter_context(patch.object(owner, name, replacement))
        stack.enter_context(patch("importlib.metadata.entry_points", lambda **wanted: ()))
        yield


def _fail_during_outage(world: "World", *kinds: str) -> None:
    process = world.running
    process.stop_if_unwinding()
    if process.outage and process.outage.kind in kinds:
        cause = (
            "database or disk is full" if process.outage.kind == "full disk" else "the connection was lost"
        )
        process.failures_left -= 1
        if process.failures_left <= 0:
            process.outage = None
        raise OperationalError(cause)
