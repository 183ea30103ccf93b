"""Which commit a project stands at."""

import subprocess
from pathlib import Path

_STATUS = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--porcelain=v2", "--branch")


def git_state(root: Path) -> tuple[str | None, bool | None]:
    """The commit, and whether the project's directory differs from it. Both are None outside git."""
    if not any((directory / ".git").exists() for directory in (root, *root.parents)):
        return None, None
    try:
        status = subprocess.run(
            [*_STATUS, "--no-ahead-behind", "--", "."],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None, None
    lines = status.stdout.decode(errors="replace").splitlines()
    commit = next(line.split()[2] for line in lines if line.startswith("# branch.oid "))
    return None if commit == "(initial)" else commit, any(not line.startswith("#") for line in lines)
