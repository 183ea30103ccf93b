"""Keeps what this release stores and answers, for every later release to be tested against.

    .venv/bin/python scripts/keep_release.py

Run it once, just before a release. It writes tests/releases/VERSION, which is never changed afterwards.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import httpx
from deed.domain.release import VERSION
from fetch_tools import PROVIDER_CACHE
from interface import interface
from kept_estates import ESTATES, KeptEstate, acting_as, ask

RELEASES = Path(__file__).resolve().parents[1] / "tests/releases"
PRIVATE = ("log.db", "key")  # from .deed/, which git ignores. The key seals nothing but this made-up estate.


def unpack(kept: Path, root: Path) -> None:
    shutil.copytree(kept / "project", root, dirs_exist_ok=True)
    (root / ".deed").mkdir()
    for name in PRIVATE:
        shutil.copy(kept / name, root / ".deed")
    (root / ".deed/key").chmod(0o600)


def key_paths(document: Any, path: str = "") -> set[str]:
    """With one entry for all the elements of a list."""
    if isinstance(document, list):
        return {found for item in document for found in key_paths(item, f"{path}[]")}
    members = document.items() if isinstance(document, dict) else ()
    return {found for key, item in members for found in (f"{path}.{key}", *key_paths(item, f"{path}.{key}"))}


def answers(estate: KeptEstate, root: Path) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    with acting_as(estate.member):
        for words in estate.reading:
            code, answer = ask(root, words)
            found[words] = {"exit": code, "answer": answer}
        found |= _browse(root, estate.routes)
        for words in estate.changing:
            code, answer = ask(root, words)
            found[words] = {"exit": code, "keys": sorted(key_paths(answer))}
    return found


def _browse(root: Path, routes: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    command = [Path(sys.executable).with_name("deed"), "serve", "--no-open", "--json"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            served = json.loads(server.stdout.readline())
            origin, bearer = f"http://127.0.0.1:{served['port']}", f"Bearer {served['token']}"
            with httpx.Client(headers={"authorization": bearer}, timeout=60, trust_env=False) as client:
                replies = {route: client.get(origin + route) for route in routes}
        finally:
            server.terminate()
    return {
        route: {"status": reply.status_code, "keys": sorted(key_paths(reply.json()))}
        for route, reply in replies.items()
    }


def keep(estate: KeptEstate, kept: Path, scratch: Path) -> None:
    root = Path(tempfile.mkdtemp(dir=scratch), "kept")
    root.mkdir()
    with patch("socket.gethostname", lambda: "runner"), patch("getpass.getuser", lambda: "runner"):
        estate.make(root)
    shutil.copytree(root, kept / "project", ignore=shutil.ignore_patterns(".deed"))
    for name in PRIVATE:
        shutil.copy(root / ".deed" / name, kept)
    unpack(kept, again := root.with_name("asked"))
    lines = (f"{json.dumps(words)}: {json.dumps(each)}" for words, each in answers(estate, again).items())
    (kept / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    kept = RELEASES / VERSION
    kept.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("DEED_")]:
            del os.environ[name]
        os.environ.update(
            DEED_PROVIDER_SOURCES="conda-forge", DEED_CACHE=str(PROVIDER_CACHE), DEED_CONFIG_DIR=scratch
        )
        for estate in ESTATES:
            keep(estate, kept / estate.folder, Path(scratch))
    (kept / "interface.txt").write_text("\n".join(sorted(interface())) + "\n")


if __name__ == "__main__":
    main()
