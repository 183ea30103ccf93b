"""Keeps what this release stores and answers, for every later release to be tested against.

    .venv/bin/python scripts/keep_release.py

Run it once, just before a release. It writes tests/releases/VERSION, which is never changed afterwards.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import httpx
from deed import ApplyFailed, Estate, Refused
from deed.cli.main import run
from deed.domain.release import VERSION
from fetch_tools import PROVIDER_CACHE
from interface import interface

RELEASES = Path(__file__).resolve().parents[1] / "tests/releases"
PRIVATE = ("log.db", "key")  # from .deed/, which git ignores. The key seals nothing but this made-up estate.

# Their answers must stay as they are, though they may gain keys.
READING = (
    "log -p",
    "log --events -n 3",
    "show r2",
    "blame card",
    "state list",
    "state list --at r1",
    "state show card --at r1",
    "state show password --reveal-sensitive",
    "state query edges",
    "state graph",
    "state dependents named.pet",
    "output",
    "diff r1 r2",
    "replay --all",
    "verify",
    "locks",
    "eval -e named.pet.id",
)
# These run in turn, and only their keys must stay.
CHANGING = (
    "show next.plan",
    "plan --against recorded --recorded capture.json",
    "validate",
    "schema random_pet",
    "diff",
    "why card",
    "drift",
    "apply next.plan",
    "rollback r2 --plan",
    "unlock password --actor on-call",
    "rollback r2 --auto-approve",
    "checkout r1 old",
    "state mv password kept",
    "state export-tfstate out.tfstate",
    "state rm kept",
    "backup new.backup",
    "restore new.backup",
    "rebuild",
    "key show",
    "recover",
    "init",
    "destroy --auto-approve",
    "state show nothing",
)
ROUTES = ("/api/graph", "/api/node?address=card", "/api/timeline", "/api/graph?at=1")

_SPEC = """package kept

import (
	"pravo.dev/pravo"
	loc "pravo.dev/providers/hashicorp/local"
	rnd "pravo.dev/providers/hashicorp/random"
)

$random: rnd.#Provider
$local:  loc.#Provider

pet: $random.#Resource.random_pet & {length: 2}
password: $random.#Resource.random_password & {length: 12}
card: $local.#Resource.local_file & {filename: "out/card.txt", content: "Hello, \\(pet.id)!"}
copy: $local.#Data.local_file & {filename: card.filename}
name: pravo.#Output & {value: pet.id}
"""


def live_a_life(root: Path) -> None:
    """With as many kinds of event as a few commands give."""
    estate, spec = Estate(root, actor="ci"), _SPEC

    def write(text: str) -> str:
        (root / "main.cue").write_text(text)
        return text

    write(spec)
    estate.apply(reason="First deploy", meta={"pr": "1"})
    spec = write(spec.replace("Hello", "Welcome"))
    estate.apply(reason="Warmer")
    write(spec + 'bad: $local.#Resource.local_file & {filename: "main.cue/x", content: ""}\n')
    with suppress(ApplyFailed):
        estate.apply()
    write(spec + "keep: pravo.#Policy & {rule: summary: destroy: 0}\n")
    with suppress(Refused):
        estate.apply(replace=["card"])
    write(spec + "port: $random.#Resource.random_integer & {min: 1, max: 9}\n")
    estate.import_object("port", "5,1,9")
    estate.forget("port")
    estate.rotate_key()
    estate.rollback("r1", reason="Too warm")
    (root / "out/card.txt").unlink()
    estate.drift()
    estate.move("pet", "named.pet")
    spec = write(_SPEC.replace("\npet:", "\nnamed: pet:").replace("pet.id", "named.pet.id"))
    estate.apply()
    Estate(root, actor="on-call").lock("password", reason="In use")
    estate.plan(capture=root / "capture.json")
    write(spec.replace("Hello", "Goodbye"))
    estate.plan(out=root / "next.plan")
    estate.backup(root / "estate.backup")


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


def answers(root: Path) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for words in READING:
        code, answer = _ask(root, words)
        found[words] = {"exit": code, "answer": answer}
    found |= _browse(root)
    for words in CHANGING:
        code, answer = _ask(root, words)
        found[words] = {"exit": code, "keys": sorted(key_paths(answer))}
    return found


def _ask(root: Path, words: str) -> tuple[int, Any]:
    with chdir(root), redirect_stdout(io.StringIO()) as said:
        return run([*words.split(), "--json"]), json.loads(said.getvalue())


def _browse(root: Path) -> dict[str, dict[str, Any]]:
    command = [Path(sys.executable).with_name("deed"), "serve", "--no-open", "--json"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            served = json.loads(server.stdout.readline())
            origin, bearer = f"http://127.0.0.1:{served['port']}", f"Bearer {served['token']}"
            with httpx.Client(headers={"authorization": bearer}, timeout=60, trust_env=False) as client:
                replies = {route: client.get(origin + route) for route in ROUTES}
        finally:
            server.terminate()
    return {
        route: {"status": reply.status_code, "keys": sorted(key_paths(reply.json()))}
        for route, reply in replies.items()
    }


def main() -> None:
    kept = RELEASES / VERSION
    kept.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("DEED_")]:
            del os.environ[name]
        os.environ.update(
            DEED_PROVIDER_SOURCES="conda-forge", DEED_CACHE=str(PROVIDER_CACHE), DEED_CONFIG_DIR=scratch
        )
        root = Path(scratch, "lived")
        root.mkdir()
        with patch("socket.gethostname", lambda: "runner"), patch("getpass.getuser", lambda: "runner"):
            live_a_life(root)
        shutil.copytree(root, kept / "project", ignore=shutil.ignore_patterns(".deed"))
        for name in PRIVATE:
            shutil.copy(root / ".deed" / name, kept)
        unpack(kept, again := Path(scratch, "asked"))
        lines = (f"{json.dumps(words)}: {json.dumps(each)}" for words, each in answers(again).items())
        (kept / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    (kept / "interface.txt").write_text("\n".join(sorted(interface())) + "\n")


if __name__ == "__main__":
    main()
