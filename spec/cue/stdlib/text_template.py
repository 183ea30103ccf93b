"""The package `text/template`."""

from collections import ChainMap
from decimal import Decimal
from typing import Any

from .. import limits
from ..calls import Concrete
from ..errors import BeyondDeed
from .conversions import check_length, int64, to_float
from .template_functions import FUNCTIONS, html_escape, js_escape, shown
from .template_syntax import DEPTH, Action, Parser, Pipeline, Term

__all__ = ["Execute", "HTMLEscape", "JSEscape"]

Variables = ChainMap[str, Any]


def HTMLEscape(text: str) -> str:
    return html_escape(text)


def JSEscape(text: str) -> str:
    return js_escape(text)


def Execute(template: str, data: Concrete) -> str:
    parser = Parser(template)
    run = _Run(parser.templates)
    run.template(parser.body, _as_go(data))
    return "".join(run.output)


def _as_go(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_go(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_go(item) for item in value]
    return to_float(value) if isinstance(value, Decimal) else int64(value) if type(value) is int else value


class _Run:
    def __init__(self, templates: dict[str, list[str | Action]]) -> None:
        self.templates = templates
        self.output: list[str] = []
        self.length = self.steps = self.depth = 0

    def template(self, body: list[str | Action], dot: Any) -> None:
        self.depth += 1
        if self.block(body, ChainMap({".": dot, "$": dot})):
            raise ValueError("break or continue outside a range")
        self.depth -= 1

    def block(self, body: list[str | Action], variables: Variables) -> str | None:
        """Gives `break` or `continue` if it met one."""
        self.steps += 1
        if self.steps > limits.ITERATIONS or self.depth > DEPTH:
            raise BeyondDeed(
                f"the template passes the limit of {limits.ITERATIONS:,} steps or {DEPTH} levels"
            )
        for item in body:
            if isinstance(item, str):
                self.write(item)
            elif jump := self.action(item, variables):
                return jump
        return None

    def write(self, text: str) -> None:
        self.length += len(text)
        check_length(self.length)
        self.output.append(text)

    def action(self, action: Action, variables: Variables) -> str | None:
        if action.keyword in ("break", "continue"):
            return action.keyword
        if action.keyword:
            variables = variables.new_child()
        value = self.pipeline(action.pipeline, variables) if action.pipeline else None
        names = action.pipeline.names if action.pipeline else []
        if action.keyword == "template":
            if action.name not in self.templates:
                raise ValueError(f"the template {action.name} is not defined")
            self.template(self.templates[action.name], value)
        elif not action.keyword:
            self.write("" if names else "<no value>" if value is None else shown(value))
        elif action.keyword == "range":
            return self.loop(action, value, names, variables)
        elif not value:
            return self.block(action.otherwise, variables)
        else:
            return self.block(
                action.body, variables.new_child({".": value} if action.keyword == "with" else {})
            )
        return None

    def loop(self, action: Action, value: Any, names: list[str], variables: Variables) -> str | None:
        if type(value) is int and len(names) < 2:
            value = range(value)
        if value is not None and not isinstance(value, dict | list | bytes | range):
            raise ValueError("range cannot iterate over this value")
        if not value:
            return self.block(action.otherwise, variables)
        for key, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            for name, bound in zip(reversed(names), (item, key), strict=False):
                _holder(variables, name)[name] = bound
            if self.block(action.body, variables.new_child({".": item})) == "break":
                break
        return None

    def pipeline(self, pipeline: Pipeline, variables: Variables) -> Any:
        piped: list[Term] = []
        for head, *arguments in pipeline.commands:
            if head.kind == "constant" and head.value is None:
                raise ValueError("nil is not a command")
            piped = [Term("constant", self.command(head, arguments + piped, variables))]
        for name in pipeline.names:
            (variables if pipeline.declares else _holder(variables, name))[name] = piped[0].value
        return piped[0].value

    def command(self, head: Term, arguments: list[Term], variables: Variables) -> Any:
        if head.kind == "function":
            return self.call(head.value, arguments, variables)
        if arguments:
            raise ValueError("only a function takes arguments")
        if head.kind == "variable":
            value = _holder(variables, head.value)[head.value]
        else:
            value = self.pipeline(head.value, variables) if head.kind == "pipeline" else head.value
        for step in head.path:
            if value is None:
                break
            if not isinstance(value, dict) or (step is not head.path[-1] and value.get(step, 0) is None):
                raise ValueError(f"cannot evaluate the field {step}")
            value = value.get(step)
        return value

    def call(self, name: str, arguments: list[Term], variables: Variables) -> Any:
        values = []
        for argument in arguments:
            values.append(self.command(argument, [], variables))
            if name == ("or" if values[-1] else "and"):
                break
        if name in ("and", "or") and values:
            return values[-1]
        try:
            result = FUNCTIONS[name](*values)
        except (TypeError, KeyError):
            raise ValueError(f"wrong arguments for {name} in the template") from None
        if isinstance(result, str):
            check_length(len(result))
        return result


def _holder(variables: Variables, name: str) -> Any:
    for scope in variables.maps:
        if name in scope:
            return scope
    raise ValueError(f"the variable {name} is not defined in the template")
