"""Telling cheaply whether the log, the spec, the plan or a lock has changed."""

import hmac
from datetime import UTC, datetime
from pathlib import Path

from ... import spec
from ...domain.errors import DeedError
from ..project.session import Session
from .log_view import Recorded

_LOCK_FILES = ("deed.lock.cue", "pravo.lock.cue")


def versions(session: Session, plan: Path | None, recorded: Recorded | None, key: bytes) -> dict[str, str]:
    """Keyed digests: a plain one of the spec would let a masked literal be guessed."""
    log = session.existing_log(untouched=True)
    now = datetime.now(UTC)
    # A holder's death and a freeze's end write no event.
    holders = [log.backend.holder(txn) for txn in recorded.open_transactions] if log and recorded else []
    ended = [lock.address for lock in recorded.locks if lock.until and lock.until <= now] if recorded else []
    try:
        files: object = spec.read_files(session.root)
    except DeedError as error:
        files = str(error)
    pins = [_content(session.root / name) for name in _LOCK_FILES]
    parts = {
        "state": log and log.head(),
        "specification": (files, pins, session.location.settings.tags),
        "plan": plan and _content(plan),
        "lock": (holders, ended),
    }
    return {name: hmac.digest(key, ascii(part).encode(), "sha256").hex()[:16] for name, part in parts.items()}


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
