"""Telling cheaply whether the log, the spec, the plan or a lock has changed."""

import hmac
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from ... import spec
from ...domain.errors import DeedError
from ...store.files import real_path
from ..project.session import Session
from ..project.working_spec import language_of
from .recorded import Recorded

_LOCAL_SOURCE = re.compile(r'source"?\s*[=:]\s*"(\.\.?/[^"\0]*)"')
_LOCK_FILES = ("deed.lock.cue", "pravo.lock.cue")


def versions(session: Session, plan: Path | None, recorded: Recorded | None, key: bytes) -> dict[str, str]:
    """Keyed digests: a plain one of the spec would let a masked literal be guessed."""
    log = session.existing_log(untouched=True)
    now = datetime.now(UTC)
    # A holder's death and a freeze's end write no event.
    holders = [log.backend.holder(txn) for txn in recorded.open_transactions] if log and recorded else []
    ended = [lock.address for lock in recorded.locks if lock.until and lock.until <= now] if recorded else []
    try:
        cue = spec.read_files(session.root) if language_of(session) == "cue" else {}
        files: object = cue, _local_modules(session.root, "" if cue else "./", cue.values())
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


def _local_modules(root: Path, start: str, texts: Iterable[str]) -> dict[str, bytes | None]:
    """The files that local sources lead to, found with nothing parsed."""
    directories = [start] * bool(start) + [each for text in texts for each in _LOCAL_SOURCE.findall(text)]
    waiting, contents = [real_path(root / each) for each in directories], dict[str, bytes | None]()
    for directory in waiting:
        for path in sorted(directory.glob("*.t[fo]*")):
            if str(path) not in contents and ".tfstate" not in path.name:
                content = contents[str(path)] = _content(path)
                called = _LOCAL_SOURCE.findall((content or b"").decode(errors="replace"))
                waiting += [real_path(directory / each) for each in called]
    return contents


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
