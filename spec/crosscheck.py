"""Comparing a spec's concrete values between deed and the `cue` program."""

import base64
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..domain.config.nodes import Snapshot
from ..domain.errors import DeedError
from ..domain.immutable import immutable
from ..domain.values.schema import ProviderSchema
from .builtin import BUILTIN_IMPORT
from .cue.embedding import held_content
from .cue.errors import Failure
from .cue.evaluator import Evaluator
from .cue.format import path_text
from .cue.kinds import LIST
from .cue.packages import MODULE_FILE
from .cue.scalars import equal_atoms
from .cue.source import NOWHERE
from .cue.syntax import REGULAR
from .cue.vertex import NO_ATOM, Vertex
from .generated import builtin_package, generated_package
from .natives import ProviderPackage
from .program import program_of
from .provider_imports import package_directory

_SECONDS = 300
_MODULE = 'module: "deed.invalid/spec"\nlanguage: version: "v0.16.0"\n'

Steps = tuple[str | int, ...]


@immutable
class CrossCheck:
    compared: int
    differences: tuple[str, ...]  # each names a path, never a value


def cross_check(snapshot: Snapshot, schema_of: Callable[[str], ProviderSchema], cue: Path) -> CrossCheck:
    """Both read the spec as plain CUE, with no provider's results filled in."""
    sources: list[str] = []

    def package(source: str) -> ProviderPackage:
        sources.append(source)
        return ProviderPackage(NOWHERE, source, schema_of)

    program = program_of(snapshot, package)
    with program.evaluator.running():
        leaves = list(_leaves(program.evaluator, program.root, ()))
    files = {
        MODULE_FILE: _MODULE,
        **{name: text for name, text in snapshot.files.items() if not name.startswith("../")},
    }
    files |= {f"cue.mod/gen/{BUILTIN_IMPORT}/{name}": text for name, text in builtin_package().items()}
    for source in sources:
        generated = generated_package(schema_of(source))
        files |= {f"{package_directory(source)}/{name}": text for name, text in generated.items()}
    name = program.package_name
    files["deed_cross_check.cue"] = f"package {name}\n" * bool(name) + _probes(leaves)
    with tempfile.TemporaryDirectory(prefix="deed-cross-check-") as directory:
        _write(Path(directory), files)
        inputs = (
            ["."] if name else sorted(path for path in files if "/" not in path and path.endswith(".cue"))
        )
        # A system variable is passed as the value that deed used, since `now` and `rand` never repeat.
        tags = [
            f"--inject={key}={value}" if value else f"--inject={key}"
            for key, value in _tags(snapshot).items()
        ]
        done = _run(cue, directory, ["vet", "-c=false", *inputs, *tags])
        if done.returncode == 0:
            done = _run(cue, directory, ["export", "--out=json", "-e", "_deedCrossCheck", *inputs, *tags])
    if done.returncode:
        # The message may quote secrets, so only its positions are passed on.
        places = dict.fromkeys(
            re.findall(r"^ +\./(?!cue\.mod/gen|deed_cross)(\S+\.cue:\d+:\d+)$", done.stderr, re.M)
        )
        return CrossCheck(0, (f"cue refuses the spec{' at ' * bool(places)}{', '.join(places)}",))
    answers = json.loads(done.stdout, parse_float=Decimal)
    found = (
        _difference(vertex, ours, theirs) for (_, vertex, ours), theirs in zip(leaves, answers, strict=True)
    )
    return CrossCheck(sum(ours is not NO_ATOM for _, _, ours in leaves), tuple(filter(None, found)))


def _tags(snapshot: Snapshot) -> dict[str, str]:
    uses = re.findall(r"@tag\(\s*(\w+)[^)]*\bvar=(\w+)", "\n".join(snapshot.files.values()))
    return {tag: snapshot.system[name] for tag, name in uses if name in snapshot.system} | dict(snapshot.tags)


def _leaves(ev: Evaluator, arc: Vertex, steps: Steps) -> Iterator[tuple[Steps, Vertex, Any]]:
    """Each atom, each list's length, and each struct's set of labels."""
    try:
        vertex = ev.default(arc)
    except Failure:
        return
    if vertex.failure is not None or vertex.disjuncts or not vertex.composite:
        yield steps, arc, NO_ATOM if vertex.failure is not None or vertex.disjuncts else vertex.atom
        return
    ev.materialise(vertex)
    arcs = {
        k: each for k, each in vertex.arcs.items() if isinstance(k, str | int) and each.presence == REGULAR
    }
    if steps:
        yield steps, arc, list(arcs) if vertex.kinds == LIST else set(arcs)
    for label, each in arcs.items():
        yield from _leaves(ev, each, (*steps, label))


def _probes(leaves: list[tuple[Steps, Vertex, Any]]) -> str:
    """A list for each leaf: empty where `cue` has no such value, so that the whole is concrete."""
    tops = {top: f"deedTop{n}" for n, top in enumerate(dict.fromkeys(steps[0] for steps, _, _ in leaves))}
    lines = []
    for steps, _, ours in leaves:
        path = tops[steps[0]] + "".join(f"[{json.dumps(step, ensure_ascii=False)}]" for step in steps[1:])
        if isinstance(ours, list | set):
            lines.append(f"[if {path} != _|_ {{[for deedKey, _ in {path} {{deedKey}}]}}],")
        else:
            lines.append(f"[if ({path} == {path}) != _|_ {{{path}}}],")  # only a concrete value compares
    # Declared again so that a field which was written in quotes, or made by a loop, has a name.
    heads = "".join(f"{alias}={json.dumps(top, ensure_ascii=False)}: _\n" for top, alias in tops.items())
    return heads + "_deedCrossCheck: [\n" + "\n".join(lines) + "\n]\n"


def _difference(vertex: Vertex, ours: Any, theirs: list[Any]) -> str | None:
    path = path_text(vertex)
    if isinstance(ours, list | set):
        return (
            f"{path}: deed and cue give different members" if theirs and set(theirs[0]) != set(ours) else None
        )
    if ours is NO_ATOM:
        return f"{path}: only cue gives a value" if theirs else None
    if not theirs:
        return f"{path}: only deed gives a value"
    expected = base64.b64encode(ours).decode() if isinstance(ours, bytes) else ours
    return None if equal_atoms(expected, theirs[0]) else f"{path}: deed and cue give different values"


def _write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(held_content(text))


def _run(cue: Path, directory: str, arguments: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [cue.absolute(), *arguments],
            cwd=directory,
            env={**os.environ, "CUE_REGISTRY": "none"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error.strerror if isinstance(error, OSError) else f"no answer in {_SECONDS} seconds"
        raise DeedError(f"cannot run {cue}: {reason}", hint="Check that `cue version` works.") from None
