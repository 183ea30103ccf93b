"""Parsing Go templates."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

from ..errors import BeyondDeed
from .conversions import int64, unsupported
from .strconv import ParseInt
from .template_functions import FUNCTIONS

_STRING = r""""(?:[^"\\\n]|\\.)*+"|`[^`]*+`|'(?:[^'\\\n]|\\.)++'"""
_ACTION = re.compile(rf"\{{\{{(-\s)?(?:/\*.*?\*/|((?:{_STRING}|[^\"`'])*?))(\s-)?\}}\}}", re.S)
_WORD = re.compile(rf"{_STRING}|:=|\)(?:\.\w+)*|[(|,=]|[^\s()|,=:\"`']+|\S")
_BLANK = " \t\r\n"
_CONSTANTS = {"true": True, "false": False, "nil": None}
DEPTH = 100


@dataclass(slots=True)
class Term:
    kind: str  # constant, function, variable (the dot is one) or pipeline
    value: Any
    path: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Pipeline:
    names: list[str]
    declares: bool
    commands: list[list[Term]]


@dataclass(slots=True)
class Action:
    keyword: str  # empty for one that prints
    pipeline: Pipeline | None = None
    body: "list[str | Action]" = field(default_factory=list)
    otherwise: "list[str | Action]" = field(default_factory=list)
    name: str = ""


def _items(text: str) -> list[str | list[str]]:
    items: list[str | list[str]] = []
    at, trims = 0, False
    while True:
        start = text.find("{{", at)
        plain = text[at : None if start < 0 else start].lstrip(_BLANK * trims)
        if start < 0:
            return [*items, plain]
        if (found := _ACTION.match(text, start)) is None:
            raise ValueError("unclosed action in the template")
        items.append(plain.rstrip(_BLANK * bool(found[1])))
        if found[2] is not None:
            items.append(_WORD.findall(found[2]))
        at, trims = found.end(), bool(found[3])


class Parser:
    def __init__(self, text: str) -> None:
        self.items = iter(_items(text))
        self.templates: dict[str, list[str | Action]] = {}
        self.body, end = self.block(0)
        if end:
            raise ValueError(f"unexpected {end[0]} in the template")

    def block(self, depth: int) -> tuple[list[str | Action], list[str]]:
        """Up to an `end` or an `else`, whose words come back too."""
        if depth > DEPTH:
            raise BeyondDeed(f"the template passes the limit of {DEPTH} levels")
        body: list[str | Action] = []
        for item in self.items:
            if isinstance(item, list) and (item == ["end"] or item[:1] == ["else"]):
                return body, item
            body.append(item if isinstance(item, str) else self.action(item, depth + 1))
        return body, []

    def ended(self, depth: int) -> list[str | Action]:
        body, end = self.block(depth)
        if end != ["end"]:
            raise ValueError("the template lacks an end")
        return body

    def action(self, words: list[str], depth: int) -> str | Action:
        match words:
            case ["if" | "with" | "range" as keyword, *rest]:
                action = Action(keyword, _pipeline(rest))
                action.body, end = self.block(depth)
                if end == ["else"]:
                    action.otherwise = self.ended(depth)
                elif end[1:2] == [keyword] and keyword != "range":
                    action.otherwise = [self.action(end[1:], depth + 1)]
                elif end != ["end"]:
                    raise ValueError("the template lacks an end")
                return action
            case ["break" | "continue" as keyword]:
                return Action(keyword)
            case ["define" | "block" | "template" as keyword, quoted, *rest] if quoted[0] in '"`':
                name = _constant(quoted)
                if keyword != "template":
                    if name in self.templates:
                        raise ValueError("a template is defined twice")
                    self.templates[name] = self.ended(depth)
                return (
                    ""
                    if keyword == "define"
                    else Action("template", _pipeline(rest) if rest else None, name=name)
                )
        return Action("", _pipeline(words))


def _pipeline(words: list[str]) -> Pipeline:
    rest = words[::-1]
    pipeline = _commands(rest, 0)
    if rest:
        raise ValueError("unexpected ) in the template")
    return pipeline


def _commands(rest: list[str], depth: int) -> Pipeline:
    """Takes words from the end of `rest`."""
    pipeline = Pipeline([], False, [[]])
    count = 2 if rest[-2:-1] == [","] else 1
    if len(rest) > 2 * count and rest[-2 * count] in (":=", "=") and rest[-1][0] == "$":
        for _ in range(count):
            pipeline.names.append(rest.pop())
            pipeline.declares = rest.pop() == ":="
    while rest and rest[-1][0] != ")":
        word = rest.pop()
        if word == "|":
            pipeline.commands.append([])
        elif word == "(":
            inner = _commands(rest, depth + 1) if depth < DEPTH else None
            if inner is None or not rest:
                raise ValueError("unclosed ( in the template")
            pipeline.commands[-1].append(Term("pipeline", inner, rest.pop().split(".")[1:]))
        else:
            pipeline.commands[-1].append(_term(word))
    if not all(pipeline.commands):
        raise ValueError("missing value in the template")
    return pipeline


def _term(word: str) -> Term:
    if word == "." or re.fullmatch(r"(\$\w*)?(\.[^\W\d]\w*)*", word):
        name, *path = word.split(".")
        return Term("variable", name or ".", [step for step in path if step])
    return Term("function", word) if word in FUNCTIONS else Term("constant", _constant(word))


def _constant(word: str) -> Any:
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    if word[0] == "`":
        return word[1:-1].replace("\r", "")
    if word[0] in "\"'":
        if not re.fullmatch(
            r"""([^\\]|\\[abfnrtv\\"']|\\u[0-9a-cA-CeEfF][0-9a-fA-F]{3}|\\x[0-7][0-9a-fA-F])*""", word
        ):
            raise unsupported("this escape in a template")
        try:
            text = ast.literal_eval(word)
        except SyntaxError:
            raise ValueError("bad string in the template") from None
        if word[0] == "'" and len(text) != 1:
            raise ValueError("bad character in the template")
        return text if word[0] == '"' else ord(text)
    if re.fullmatch(r"[+-]?(?=.*[.eE])([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?", word):
        return float(word)
    if word[0] in "+-0123456789":
        return int64(ParseInt(word, 0, 0))
    raise ValueError(f"{word} is not defined in the template")
