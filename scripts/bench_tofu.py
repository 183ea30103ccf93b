"""Runs deed and OpenTofu alternately, as whole processes, on the same estate and the same providers.

    scripts/bench [--sizes 2 1000 5000] [--shapes flat modules chain aws] [--runs 3] [--deed-only] [--hcl]

It prints median wall seconds, and peak memory with providers counted, as a Markdown table. The shape
`aws` runs against moto, on loopback. With --hcl, deed is given OpenTofu's files.
"""

import argparse
import os
import select
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from bench_estates import SHAPES, Estate, aws
from bench_floor import floors
from fetch_tools import PROVIDER_CACHE, mirror, tofu
from moto_server import MotoServer

CASES = ("First plan", "Apply", "No change", "One edit, applied")
_ESTATES = {**SHAPES, "aws": aws}
_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Tool:
    name: str
    program: Path
    commands: tuple[tuple[str, int], ...]  # for each case, its words and the exit code that shows it worked
    reads_hcl: bool

    def write(self, root: Path, estate: Estate) -> None:
        for name, text in (estate.hcl if self.reads_hcl else {"main.cue": estate.cue}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)

    def run(self, root: Path, words: str, code: int) -> tuple[float, float]:
        """Wall seconds, and the peak of its processes' resident megabytes together."""
        with tempfile.TemporaryFile() as said:
            began, peak = time.perf_counter(), 0
            process = subprocess.Popen([self.program, *words.split()], cwd=root, stdout=said, stderr=said)
            ended = os.pidfd_open(process.pid)
            while not select.select([ended], [], [], _SAMPLE_SECONDS)[0]:
                with suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    peak = max(
                        peak,
                        sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))),
                    )
            seconds = time.perf_counter() - began
            os.close(ended)
            if process.wait() != code:
                said.seek(0)
                raise SystemExit(
                    f"{self.name} {words} exited {process.returncode}:\n{said.read().decode()[-2000:]}"
                )
        return seconds, peak / 2**20


def tools(*, hcl: bool) -> list[Tool]:
    planning, applying = "plan -detailed-exitcode", "apply --auto-approve"
    return [
        Tool(
            "deed",
            Path(sys.executable).with_name("deed"),
            (("plan", 2), (applying, 0), ("plan", 0), (f"{applying} --against changed", 0)),
            reads_hcl=hcl,
        ),
        Tool(
            "tofu",
            tofu(),
            ((planning, 2), (applying, 0), (planning, 0), (applying, 0)),
            reads_hcl=True,
        ),
    ]


def compare(scratch: Path, chosen: list[Tool], shape: str, size: int, runs: int) -> str:
    seen: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for _ in range(runs):
        for tool in chosen:
            shutil.rmtree(scratch / tool.name, ignore_errors=True)
            tool.write(scratch / tool.name, _ESTATES[shape](size, False))
            tool.run(scratch / tool.name, "init", 0)
        for number, case in enumerate(CASES):
            for tool in chosen:
                tool.write(scratch / tool.name, _ESTATES[shape](size, case == CASES[-1]))
                seen[case, tool.name].append(tool.run(scratch / tool.name, *tool.commands[number]))
    checked = check(scratch / "deed", chosen[0])
    floor = [f"{seconds:.2f}" for seconds in floors(size, scratch)] if shape == "flat" and chosen[1:] else []
    for number, case in enumerate(CASES):
        seconds = [statistics.median(each for each, _ in seen[case, tool.name]) for tool in chosen]
        memory = [f"{max(each for _, each in seen[case, tool.name]):.0f}" for tool in chosen]
        against = [f"{seconds[1]:.2f}", f"{seconds[1] / seconds[0]:.2f}x"] if chosen[1:] else ["", ""]
        cells = [
            shape,
            f"{size:,}",
            case,
            f"{seconds[0]:.2f}",
            *against,
            "".join(floor[number : number + 1]),
            *memory,
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    return f"{shape}, {size:,}: {checked}"


def check(root: Path, deed: Tool) -> str:
    """That an empty plan writes little, and still reads everything."""

    def logged() -> int:
        with closing(sqlite3.connect(root / ".deed/log.db")) as log:
            return log.execute("SELECT sum(length(state)) FROM stored_events").fetchone()[0]

    before = logged()
    deed.run(root, "plan", 0)
    said = f"an empty plan adds {logged() - before:,} bytes of events"
    if files := sorted(root.glob("out/*")):
        files[len(files) // 2].write_text("edited by hand")
        deed.run(root, "plan", 2)
        said += ", and a file edited by hand is found"
    return f"{said}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2, 1000, 5000])
    parser.add_argument("--shapes", nargs="+", choices=_ESTATES, default=["flat"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--deed-only", action="store_true")
    parser.add_argument("--hcl", action="store_true")
    arguments = parser.parse_args()
    uses_aws = "aws" in arguments.shapes
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        scratch, providers = Path(directory), mirror(("random", "local", *["aws"] * uses_aws))
        chosen = tools(hcl=arguments.hcl)[: 1 if arguments.deed_only else 2]
        if uses_aws:
            moto = stack.enter_context(closing(MotoServer()))
            moto.wait()
            os.environ.update(moto.environment)
        (scratch / "tofurc").write_text(
            f'provider_installation {{\n filesystem_mirror {{ path = "{providers}" }}\n}}\n'
        )
        for name in [name for name in os.environ if name.startswith(("DEED_", "TF_"))]:
            del os.environ[name]
        os.environ.update(
            TF_CLI_CONFIG_FILE=str(scratch / "tofurc"),
            DEED_PROVIDER_SOURCES=str(providers),
            DEED_CACHE=str(PROVIDER_CACHE),
            DEED_CONFIG_DIR=str(scratch / "config"),
        )
        print("| Shape | Resources | Case | deed s | tofu s | deed is faster | Floor s | deed MB | tofu MB |")
        print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
        checks = [
            compare(scratch, chosen, shape, size, arguments.runs)
            for shape in arguments.shapes
            for size in arguments.sizes
        ]
        print("", *checks, sep="\n")


if __name__ == "__main__":
    main()
