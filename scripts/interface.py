"""Everything that a program written against deed may rely on, a line for each."""

import dataclasses
import inspect
import pkgutil
import re
import typing
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import deed
import typer
from deed.cli.main import all_commands
from deed.domain.events import EVENT_TYPES
from deed.handlers.project.settings import Settings

MODULES = ("deed", "deed.highlight", "deed.providers.sdk", "deed.spec.cue")


def interface() -> set[str]:
    return {*_library(), *_command_line(), *_stored()}


def _library() -> Iterator[str]:
    """What the public modules export, and the results that their methods lead to."""
    results, waiting = _result_classes(), list[Any]()
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield f"name {module.__name__}.{name}"
            waiting.append(getattr(module, name))
    seen, exported = set[int](), len(waiting)
    for place, each in enumerate(waiting):
        if id(each) in seen:
            continue
        seen.add(id(each))
        if inspect.isfunction(each):
            yield from _parameters(each.__name__, each)
        elif inspect.isclass(each):
            for lines, annotation in _members(each, place < exported):
                yield from lines
                waiting += [results[word] for word in re.findall(r"[\w.]+", annotation) if word in results]


def _members(kind: type, is_exported: bool) -> Iterator[tuple[list[str], str]]:
    """The lines for each, and the type that it gives."""
    owner = kind.__name__
    yield (
        [f"base {owner} {base.__name__}" for base in kind.__mro__[1:] if issubclass(base, deed.DeedError)],
        "",
    )
    if issubclass(kind, deed.DeedError):
        yield [f"error {owner} {kind.kind} exits {kind.exit_code}"], ""
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if not field.name.startswith("_"):
            yield [f"member {owner}.{field.name}"], str(field.type)
    for name, member in inspect.getmembers(kind):
        function = member.fget if isinstance(member, property) else member
        is_public = not name.startswith("_") or (name == "__init__" and not dataclasses.is_dataclass(kind))
        # A result's methods are deed's own business, unless its class is exported.
        is_public &= is_exported or isinstance(member, property)
        if is_public and inspect.isfunction(function) and function.__module__.startswith("deed."):
            lines = [f"member {owner}.{name}", *_parameters(f"{owner}.{name}", function)]
            yield lines, str(function.__annotations__.get("return"))


def _parameters(name: str, function: Any) -> Iterator[str]:
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters):
        if each.kind is each.VAR_KEYWORD:
            options = [hint for kind in typing.get_args(each.annotation) for hint in kind.__annotations__]
            yield from (f"keyword {name} {option}" for option in options)
        elif each.kind is each.VAR_POSITIONAL:
            yield f"argument {name} *"
        else:
            yield f"keyword {name} {each.name}"
            if each.kind is not each.KEYWORD_ONLY:
                yield f"argument {name} {place} {each.name}"


def _result_classes() -> dict[str, type]:
    """By full name, and by bare name for annotations that are text."""
    found: dict[str, type] = {}
    for package in map(import_module, ("deed.handlers", "deed.domain")):
        for info in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for name, kind in inspect.getmembers(import_module(info.name), inspect.isclass):
                if (
                    kind.__module__ == info.name
                    and dataclasses.is_dataclass(kind)
                    and ".views" not in info.name
                ):
                    found[f"{info.name}.{name}"] = kind
                    found.setdefault(name, kind)
    return found


def _command_line() -> Iterator[str]:
    def of(command: Any, words: str) -> Iterator[str]:
        for name, inner in getattr(command, "commands", {}).items():
            yield f"command {words} {name}"
            yield from of(inner, f"{words} {name}")
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        yield from (f"operand {words} {place}" for place in range(len(arguments)))
        yield from (
            f"flag {words} {flag}" for each in command.params if each not in arguments for flag in each.opts
        )

    return of(typer.main.get_command(all_commands().app()), "deed")


def _stored() -> Iterator[str]:
    yield from (f"setting {name}" for name in Settings.model_fields)
    yield from (f"event {topic}" for topic in EVENT_TYPES)
