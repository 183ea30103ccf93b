"""Who is asking, from which machine and which commit: what a transaction's first event says."""

import getpass
import os
import secrets
import socket
import subprocess
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...domain.diff import printable
from ...domain.events import Position, TransactionOpened
from ...domain.events.payloads import CommandArguments
from ...domain.release import VERSION
from ...store.signer import Signer
from ..options import AuditedCommand, require_text
from .location import config_directory

_GIT_STATUS = (
    "git",
    "--no-optional-locks",
    "-c",
    "core.fsmonitor=false",
    "status",
    "--porcelain=v2",
    "--branch",
)


class GitState(NamedTuple):
    """Both are None outside git."""

    commit: str | None
    is_dirty: bool | None  # the project's directory differs from the commit


class Caller:
    def __init__(self, root: Path, actor: str | None) -> None:
        self.actor = actor or os.environ.get("DEED_ACTOR") or os_user()
        self.is_named = bool(actor or os.environ.get("DEED_ACTOR"))
        require_text("actor", self.actor)
        self._root = root

    @cached_property
    def signer(self) -> Signer:
        return Signer.load(self.actor, os.environ.get("DEED_SIGNING_KEY"), config_directory())

    @cached_property
    def git(self) -> GitState:
        return _git_state(self._root)

    def opening(
        self,
        kind: str,
        command: AuditedCommand,
        started_at: datetime,
        started_from: Position,
        providers: Mapping[str, str],
        **fields: Any,
    ) -> TransactionOpened:
        arguments = command.model_dump(mode="json", exclude_defaults=True, exclude={"reason", "meta"})
        return TransactionOpened(
            txn=new_transaction_id(),
            kind=kind,
            actor=self.actor,
            os_user=printable(os_user()),
            host=printable(socket.gethostname()),
            reason=command.reason,
            meta=command.meta,
            git_commit=self.git.commit,
            git_dirty=self.git.is_dirty,
            deed_version=VERSION,
            providers=dict(providers),
            started_at=started_at,
            started_from=started_from,
            payload=CommandArguments(arguments),
            **fields,
        )


def new_transaction_id() -> str:
    return secrets.token_hex(8)


def os_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"


def _git_state(root: Path) -> GitState:
    if not any((directory / ".git").exists() for directory in (root, *root.parents)):
        return GitState(None, None)
    try:
        status = subprocess.run(
            [*_GIT_STATUS, "--no-ahead-behind", "--", "."],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return GitState(None, None)
    lines = status.stdout.decode(errors="replace").splitlines()
    commit = next(line.split()[2] for line in lines if line.startswith("# branch.oid "))
    return GitState(
        None if commit == "(initial)" else commit, any(not line.startswith("#") for line in lines)
    )
