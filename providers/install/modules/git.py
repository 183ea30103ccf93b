"""Fetching a package with the git program, so that the user's keys and credential helpers work."""

import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from ....domain.address import quote
from ....domain.text_output import printable
from ...http import is_loopback
from ..origin import Unavailable
from .sources import GitSource, without_users

# With line ends left alone, a commit has one hash on every machine.
_SETTINGS = ("-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", f"core.hooksPath={os.devnull}")
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


def fetch_commit(source: GitSource, commit: str | None, directory: Path) -> str:
    """Leaves the files of `commit`, or else of the source's ref, and gives the commit."""
    if source.url.startswith("http://") and not is_loopback(urlsplit(source.url).hostname or ""):
        raise Unavailable("its URL is not HTTPS")
    wanted = commit or source.ref or "HEAD"
    if wanted.startswith(("-", "+")) or ":" in wanted:
        raise Unavailable(f"{quote(wanted)} is no branch, tag or commit")
    directory.mkdir()
    _git(directory, "init", "--quiet")
    _git(directory, "remote", "add", "--", "origin", source.url)
    try:
        _git(directory, "fetch", "--quiet", "--depth=1", "origin", wanted)
        found = "FETCH_HEAD"
    except Unavailable:
        # A server gives no commit by a short name, and some give none but a branch's last.
        _git(directory, "fetch", "--quiet", "--tags", "origin")
        found = wanted
    try:
        found = _git(directory, "rev-parse", "--verify", f"{found}^{{commit}}")
    except Unavailable:
        raise Unavailable(f"the repository has no branch, tag or commit {quote(wanted)}") from None
    _git(directory, "checkout", "--quiet", "--detach", found)
    if (directory / ".gitmodules").exists():
        _git(directory, "submodule", "update", "--quiet", "--init", "--recursive")
    shutil.rmtree(directory / ".git")
    return found


def commit_in(directory: Path) -> str | None:
    """Of a clone that tofu made."""
    try:
        return _git(directory, "rev-parse", "HEAD") if (directory / ".git").is_dir() else None
    except Unavailable:
        return None


def _git(directory: Path, *arguments: str) -> str:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("DEED_") and name not in _OF_ANOTHER_REPOSITORY
    }
    try:
        done = subprocess.run(
            ["git", *_SETTINGS, *arguments],
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise Unavailable("it needs the git program, which is not on PATH") from None
    if done.returncode:
        said = next(iter(done.stderr.strip().splitlines()), f"it exited with status {done.returncode}")
        raise Unavailable(f"git {arguments[0]} failed: {printable(without_users(said))}")
    return done.stdout.strip()
