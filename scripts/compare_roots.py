"""Plans roots of .tf files with deed and OpenTofu, against moto, and says whether the plans are the same.

    python scripts/compare_roots.py DIR... [--take-over] [--time RUNS]

Each root is run in a copy of its git repository, with the same providers for both tools, and reaches only
moto. It exits 1 if any plan differs, or if deed fails without naming what it does not support.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import Any

from fetch_tools import PROVIDER_CACHE, PROVIDERS, mirror, tofu
from moto_server import MotoServer

SAME, REFUSED, SKIPPED, DIFFERENT, FAILED = "same", "refused", "skipped", "different", "failed"
_DEED = Path(sys.executable).with_name("deed")
_TIMEOUT_SECONDS = 300


class Stopped(Exception):
    def __init__(self, verdict: str, why: str) -> None:
        self.verdict, self.why = verdict, why


class Root:
    def __init__(self, directory: Path, environment: dict[str, str]) -> None:
        self.directory, self._environment = directory, environment

    def tofu(self, words: str, *, fails_as: str = SKIPPED) -> str:
        done = self._run([tofu(), *words.split()])
        if done.returncode:
            raise Stopped(fails_as, f"tofu {words.split()[0]}: {_first_error(done)}")
        return done.stdout

    def deed(self, words: str, codes: tuple[int, ...] = (0,)) -> str:
        done = self._run([_DEED, *words.split()])
        if done.returncode not in codes:
            verdict = REFUSED if "deed does not support" in done.stderr else FAILED
            raise Stopped(verdict, f"deed {words.split()[0]}: {_first_error(done)}")
        return done.stdout

    def _run(self, command: list[Any]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                cwd=self.directory,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, 1, "", "Error: it did not finish in time")


def compare_plans(root: Root) -> str:
    root.tofu("plan -input=false -out=tofu.plan")
    schemas = json.loads(root.tofu("providers schema -json")).get("provider_schemas", {})
    theirs = _changes(root.tofu("show -json tofu.plan"), schemas)
    root.deed("init --new-estate")
    root.deed("plan --out deed.plan", (0, 2))
    ours = _changes(root.deed("show deed.plan --terraform-json --reveal-sensitive", (0, 2)), schemas)
    if found := list(differences(theirs, ours, "")):
        raise Stopped(DIFFERENT, "\n    ".join([f"{len(found)} values", *found[:10]]))
    return f"{len(ours)} changes"


def take_over(root: Root, runs: int) -> str:
    root.tofu("apply -input=false -auto-approve")
    root.tofu("apply -input=false -auto-approve")  # for what only a later read brings into the state
    root.tofu("plan -input=false -detailed-exitcode")
    root.deed("state import-tfstate terraform.tfstate")
    root.deed("plan")
    seconds = [
        (_timed(root, "tofu", "plan -input=false -detailed-exitcode"), _timed(root, "deed", "plan"))
        for _ in range(runs)
    ]
    root.deed("state export-tfstate terraform.tfstate")
    root.tofu("plan -input=false -detailed-exitcode", fails_as=DIFFERENT)
    if not runs:
        return "both plans are empty"
    theirs, ours = map(statistics.median, zip(*seconds, strict=True))
    return f"an empty plan takes tofu {theirs:.2f} s and deed {ours:.2f} s, {theirs / ours:.1f} times as fast"


def differences(theirs: Any, ours: Any, path: str) -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in sorted(theirs.keys() | ours.keys()):
            yield from differences(theirs.get(key), ours.get(key), f"{path}.{key}".removeprefix("."))
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, (one, other) in enumerate(zip(theirs, ours, strict=True)):
            yield from differences(one, other, f"{path}[{index}]")
    elif theirs != ours or isinstance(theirs, bool) != isinstance(ours, bool):
        yield f"{path}: tofu {str(theirs)[:150]}, deed {str(ours)[:150]}"


def _changes(plan: str, schemas: dict[str, Any]) -> dict[str, Any]:
    changes = {}
    for row in json.loads(plan, parse_float=Decimal).get("resource_changes", ()):
        change, family = row["change"], "resource" if row["mode"] == "managed" else "data_source"
        if row["mode"] != "ephemeral" and change["actions"] != ["no-op"]:
            block = schemas[row["provider_name"]][f"{family}_schemas"][row["type"]]["block"]
            after = _with_unknowns(change.get("after"), change.get("after_unknown"))
            changes[row["address"]] = {
                "actions": change["actions"],
                "after": _sets_sorted(after, _type_of(block)),
            }
    return changes


def _with_unknowns(value: Any, unknown: Any) -> Any:
    if isinstance(unknown, dict) and isinstance(value, dict):
        return {key: _with_unknowns(value.get(key), unknown.get(key)) for key in {*value, *unknown}}
    if isinstance(unknown, list) and isinstance(value, list):
        return [_with_unknowns(*each) for each in zip_longest(value, unknown)]
    return "(known after apply)" if unknown is True else value


def _type_of(schema: dict[str, Any]) -> Any:
    """Of a block or an attribute, in cty's JSON form."""
    if "type" in schema:
        return schema["type"]
    schema = schema.get("nested_type", schema)
    block, nesting = schema.get("block", schema), schema.get("nesting_mode")
    members = block.get("attributes", {}) | block.get("block_types", {})
    type = ["object", {name: _type_of(each) for name, each in members.items()}]
    return [nesting, type] if nesting in ("list", "set", "map") else type


def _sets_sorted(value: Any, type: Any) -> Any:
    """The order in which a plan lists a set means nothing."""
    kind, inner = type[:2] if isinstance(type, list) else (type, None)
    if isinstance(value, dict) and kind in ("object", "map"):
        return {
            key: _sets_sorted(each, inner.get(key) if inner and kind == "object" else inner)
            for key, each in value.items()
        }
    if isinstance(value, list) and kind in ("list", "set"):
        elements = [_sets_sorted(each, inner) for each in value]
        return (
            sorted(elements, key=lambda each: json.dumps(each, sort_keys=True, default=str))
            if kind == "set"
            else elements
        )
    return value


def _timed(root: Root, tool: str, words: str) -> float:
    began = time.perf_counter()
    getattr(root, tool)(words)
    return time.perf_counter() - began


def _first_error(done: subprocess.CompletedProcess[str]) -> str:
    found = re.search(r"Error: (.*)", done.stderr)
    return (
        found[1][:300]
        if found
        else f"it exited with {done.returncode}: {(done.stderr or done.stdout)[-1500:]}"
    )


def _copy(directory: Path, scratch: Path) -> Path:
    """With the repository around it, since a module's source may lead there."""
    top = next((each for each in (directory, *directory.parents) if (each / ".git").exists()), directory)
    left_out = shutil.ignore_patterns(
        ".git", ".terraform*", "*.tfstate*", ".deed", "deed.toml", "deed.lock.cue"
    )
    return shutil.copytree(top, scratch / top.name, ignore=left_out) / directory.relative_to(top)


def _environment(moto: MotoServer, scratch: Path) -> dict[str, str]:
    providers = mirror([*PROVIDERS, "aws"])
    (scratch / "tofurc").write_text(
        f'provider_installation {{\n filesystem_mirror {{ path = "{providers}" }}\n}}\n'
    )
    inherited = {
        name: each for name, each in os.environ.items() if not name.startswith(("AWS_", "DEED_", "TF_LOG"))
    }
    return (
        inherited
        | moto.environment
        | {
            "AWS_REGION": "eu-west-1",
            "AWS_MAX_ATTEMPTS": "2",
            "DEED_CACHE": str(PROVIDER_CACHE),
            "DEED_CONFIG_DIR": str(scratch / "config"),
            "DEED_PROVIDER_SOURCES": str(providers),
            "GIT_ALLOW_PROTOCOL": "file",
            "TF_CLI_ARGS": "-no-color",
            "TF_CLI_CONFIG_FILE": str(scratch / "tofurc"),
        }
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directories", nargs="+", type=Path, metavar="DIR")
    parser.add_argument(
        "--take-over", action="store_true", help="apply with tofu, import, plan, export and plan"
    )
    parser.add_argument("--time", type=int, default=0, metavar="RUNS", help="take over, and time empty plans")
    options = parser.parse_args()
    verdicts = Counter[str]()
    with closing(MotoServer()) as moto:
        moto.wait()
        for directory in options.directories:
            with tempfile.TemporaryDirectory() as scratch:
                root = Root(_copy(directory.resolve(), Path(scratch)), _environment(moto, Path(scratch)))
                try:
                    root.tofu("init -input=false -backend=false")
                    is_takeover = options.take_over or options.time
                    verdict, why = SAME, take_over(root, options.time) if is_takeover else compare_plans(root)
                except Stopped as stopped:
                    verdict, why = stopped.verdict, stopped.why
            verdicts[verdict] += 1
            print(f"{verdict:9} {directory}: {why}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return int(bool(verdicts[DIFFERENT] or verdicts[FAILED]))


if __name__ == "__main__":
    sys.exit(main())
