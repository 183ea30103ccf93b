"""Follows a page of the manual as a reader would: saves its files, and types its commands into one shell."""

import os
import re
import subprocess
from dataclasses import dataclass

from markdown_it import MarkdownIt
from support import forked_deed
from support.tools import REPOSITORY

_MARK = "@@ next step "
_VOLATILE = re.compile(r"\b[0-9a-f]{16}\b|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")


@dataclass
class Step:
    command: str
    printed: str = ""


def page(name):
    return (REPOSITORY / "docs" / name).read_text()


def fences(text):
    return [(token.info, token.content) for token in MarkdownIt().parse(text) if token.type == "fence"]


def steps_of(text):
    steps = []
    for info, content in fences(text):
        if titled := re.search(r'title="(.+)"', info):
            steps.append(Step(f"cat > {titled[1]} <<'END'\n{content}END"))
        elif info == "console":
            steps += [Step(*part.split("\n", 1)) for part in re.split(r"^\$ ", content, flags=re.M)[1:]]
    return steps


def matches(printed, seen):
    """`…` stands for any text, and on a line of its own for any lines."""
    printed, seen = (_VOLATILE.sub("?", text) for text in (printed, seen))
    lines = (
        r"(?:.*\n)*?" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in printed.splitlines()
    )
    return re.fullmatch("".join(lines), seen) is not None


def follow(steps, directory, *, programs=(), **variables):
    # `(exit)` hands each command's status on, for a reader's `echo $?`.
    script = "".join(f'{step.command}\ns=$?; echo "{_MARK}$s"; (exit $s)\n' for step in steps)
    said = subprocess.run(
        ["bash", "-c", script],
        cwd=directory,
        env=os.environ | variables | {"PATH": forked_deed.search_path(*programs)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    ).stdout
    results = re.findall(rf"(.*?){_MARK}(\d+)\n", said, flags=re.S)
    assert steps
    for number, (step, (seen, status)) in enumerate(zip(steps, results, strict=True)):
        assert matches(step.printed, seen), f"$ {step.command}\n{seen}"
        shows_failure = "Error: " in step.printed or steps[number + 1 :][:1] == [
            Step("echo $?", f"{status}\n")
        ]
        assert status in ("0", "2") or shows_failure, f"$ {step.command}\n{seen}\nexited {status}"
