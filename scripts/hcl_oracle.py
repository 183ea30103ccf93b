"""What deed and `tofu console` each make of HCL expressions: the value, its type, its marks and its facts."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from deed.domain.errors import InvalidSpec
from deed.spec.hcl.config.type_constraints import type_constraint
from deed.spec.hcl.errors import Source, Unsupported
from deed.spec.hcl.expressions.evaluator import Exhausted, value_of
from deed.spec.hcl.expressions.scope import Host, Scope
from deed.spec.hcl.files import ProjectFiles
from deed.spec.hcl.syntax.parser import parse_expression
from deed.spec.hcl.syntax.tree import Expression
from deed.spec.hcl.values.printing import type_text, value_text
from deed.spec.hcl.values.value import Value, object_of, string, unknown

ERROR, REFUSED, TOFU_CRASHES = "an error", "refused by name", "tofu crashes"

# The console takes a variable with no value for an unknown of its type.
UNKNOWNS = {
    "any": "any",
    "string": "string",
    "number": "number",
    "bool": "bool",
    "strings": "list(string)",
    "numbers": "list(number)",
    "set": "set(string)",
    "map": "map(string)",
    "object": "object({a = string, b = number})",
    "objects": "list(object({a = string, b = number}))",
    "tuple": "tuple([string, number])",
}
_VARIABLES = "".join(f'variable "{name}" {{\n  type = {type}\n}}\n' for name, type in UNKNOWNS.items())
_VARIABLES += 'variable "ephemeral" {\n  default = "fleeting"\n  ephemeral = true\n}\n'
# The console hides what is sensitive, and does not show that an unknown is, nor what is known of it.
_PROBE = (
    "[for v in [%s] : [v, issensitive([v] == 1), nonsensitive(v == null),"
    " try(nonsensitive(jsonencode(v)), 0), try(nonsensitive(length(v) > 0), 0),"
    ' try(nonsensitive(v > -1), 0), try(nonsensitive(startswith(v, "a")), 0)]][0]'
)
_END = '"<end of answer>"\n'


class Oracle:
    def __init__(self, tofu: Path, root: Path) -> None:
        """Expressions may read the files in `root`."""
        self._tofu, self._root = tofu, root
        (root / "variables.tf").write_text(_VARIABLES)
        (root / "tofurc").touch()
        variables = {name: unknown(type_constraint(_parsed(type)).type) for name, type in UNKNOWNS.items()}
        self._variables = object_of(
            variables | {"ephemeral": string("fleeting").marked(frozenset({"var.ephemeral"}))}
        )

    def value(self, text: str) -> Value:
        host = Host(ProjectFiles.on_disk(self._root), {"cwd": str(self._root), "home": str(self._root)})
        return value_of(_parsed(text), Scope(host, {"var": self._variables}))

    def by_deed(self, text: str) -> str:
        try:
            return f"{type_text(self.value(text).type)}\n{value_text(self.value(_PROBE % text))}\n"
        except (Unsupported, Exhausted):
            return REFUSED
        except InvalidSpec:
            return ERROR

    def compare(self, texts: Sequence[str]) -> list[tuple[str, str]]:
        """deed's answer and tofu's. The console ends at an error, so it is spared those that deed expects."""
        ours = [self.by_deed(text) for text in texts]
        theirs = self._asked(
            [_lines(text, answer != ERROR) for text, answer in zip(texts, ours, strict=True)]
        )
        surprises = [
            at
            for at, answer in enumerate(theirs)
            if ours[at] == ERROR and answer not in (ERROR, TOFU_CRASHES)
        ]
        for at, answer in zip(
            surprises, self._asked([_lines(texts[at], True) for at in surprises]), strict=True
        ):
            theirs[at] = answer
        return list(zip(ours, theirs, strict=True))

    def _asked(self, questions: list[str]) -> list[str]:
        answers: list[str] = []
        while len(answers) < len(questions):
            done = subprocess.run(
                [self._tofu, "console", "-no-color"],
                input="".join(questions[len(answers) :]).encode(),
                capture_output=True,
                cwd=self._root,
                env=os.environ | {"TF_CLI_CONFIG_FILE": str(self._root / "tofurc"), "HOME": str(self._root)},
            )
            *given, _ = done.stdout.decode(errors="replace").split(_END)
            answers += [ERROR if each == "false\n" else each for each in given]
            if len(answers) < len(questions):
                said = done.stderr.decode(errors="replace")
                if not re.search("console-input|Error in function call|CRASH", said):
                    raise RuntimeError(f"tofu console stopped at {questions[len(answers)]}{said}")
                answers.append(TOFU_CRASHES if "CRASH" in said else ERROR)
        return answers


def _parsed(text: str) -> Expression:
    return parse_expression(Source("expression", text))


def _lines(text: str, has_value: bool) -> str:
    return (f"type({text})\n{_PROBE % text}\n" if has_value else f"can({text})\n") + _END
