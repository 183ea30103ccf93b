"""The file that `plan --capture` writes, and `plan --against recorded` reads."""

import io
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node
from ruamel.yaml.representer import SafeRepresenter

from ...domain.address import quote
from ...domain.errors import DeedError, NotFound
from ...domain.limits import CAPTURE_FILE, CAPTURE_VALUES, DATA_DEPTH, NUMBER_DIGITS, TOO_DEEP
from ...domain.model import Model
from ...domain.plans.capture import Capture, CapturedObject
from ...store.files import real_path, write_durably
from ..project.text_files import check_format, read_text

FORMAT = 1

_STATUSES = ("present", "absent", "unknown")
_HINT = "docs/plans.md has the format."


class _Row(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    kind: str
    id: str
    status: str
    declared: dict[str, Any] | None = None
    observed: dict[str, Any] | None = None
    reason: str | None = None


class _PastLimit(Exception):
    """Its text follows the file's name."""


def _long_number(node: Node) -> _PastLimit:
    return _PastLimit(
        f"has a number past the limit of {NUMBER_DIGITS:,} digits, in line {node.start_mark.line + 1}"
    )


class _Reader(SafeConstructor):
    def construct_document(self, node: Any) -> Any:
        """Measures it first: a few lines of aliases can stand for more than memory holds."""
        level, values = Counter([node] if isinstance(node, CollectionNode) else []), 0
        for _ in range(DATA_DEPTH + 1):
            below: Counter[Node] = Counter()
            for holder, uses in level.items():
                values += uses * len(holder.value)
                pairs = holder.value if isinstance(holder, MappingNode) else [holder.value]
                for inner in (each for pair in pairs for each in pair if isinstance(each, CollectionNode)):
                    below[inner] += uses
            if values > CAPTURE_VALUES:
                raise _PastLimit(f"has more than the limit of {CAPTURE_VALUES:,} values, with its aliases")
            if not level:
                return super().construct_document(node)
            level = below
        raise _PastLimit(TOO_DEEP)

    def exact_number(self, node: Any) -> Decimal | str:
        try:
            number = Decimal(node.value)
        except InvalidOperation:
            return node.value
        if not number.is_finite() or abs(number.adjusted()) >= NUMBER_DIGITS:
            raise _long_number(node)
        return number

    def whole_number(self, node: Any) -> int:
        if len(node.value) > NUMBER_DIGITS:
            raise _long_number(node)
        return self.construct_yaml_int(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        return {str(key): item for key, item in super().construct_mapping(node, deep=True).items()}


class _Writer(SafeRepresenter):
    def exact_number(self, number: Decimal) -> Any:
        text = format(number, "f")
        return self.represent_scalar(f"tag:yaml.org,2002:{'float' if '.' in text else 'int'}", text)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Reader.add_constructor("tag:yaml.org,2002:float", _Reader.exact_number)
_Reader.add_constructor("tag:yaml.org,2002:int", _Reader.whole_number)
_Reader.add_constructor("tag:yaml.org,2002:timestamp", _Reader.construct_yaml_str)
_Writer.add_representer(Decimal, _Writer.exact_number)


def read_capture(path: Path) -> Capture:
    text = read_text(path, CAPTURE_FILE)
    if text is None:
        raise NotFound(f"there is no file {path}", hint="`deed plan --capture FILE` writes one.")
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Reader
    try:
        document = yaml.load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = (error.problem or "").partition(" with value")[0]  # a value may be a secret
        hint = "Indent with spaces: YAML allows no tabs there." if "'\\t'" in problem else _HINT
        raise DeedError(f"{path}{line}: this is not YAML: {problem}", hint=hint) from None
    except _PastLimit as error:
        raise DeedError(f"{path} {error}", hint="See docs/limits.md.") from None
    except RecursionError:
        raise DeedError(f"{path} {TOO_DEEP}", hint="See docs/limits.md.") from None
    except (
        YAMLError,
        ValueError,
        TypeError,
        LookupError,
        AssertionError,
    ):  # a tag that its value does not fit
        raise DeedError(f"{path} is not YAML", hint=_HINT) from None
    if not isinstance(document, dict) or "format" not in document:
        raise DeedError(f"{path} is not a capture: it has no `format`", hint=_HINT)
    check_format(str(path), document["format"], FORMAT, _HINT)
    if document.keys() != {"format", "resources"} or not isinstance(document["resources"] or [], list):
        raise DeedError(f"{path} must have `format` and a list of `resources`, and no more", hint=_HINT)

    rows: dict[tuple[str, str], CapturedObject] = {}
    for number, written in enumerate(document["resources"] or [], 1):
        row = _sighting(written, f"{path}, row {number}")
        if rows.setdefault((row.kind, row.id), row) is not row:
            raise DeedError(
                f"{path}, row {number}: {row.kind} {quote(row.id)} has a row already", hint="Keep one."
            )
    return Capture(path.name, rows)


def write_capture(path: Path, sightings: Iterable[CapturedObject]) -> None:
    rows = [{name: part for name in _Row.model_fields if (part := getattr(each, name))} for each in sightings]
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer, yaml.default_flow_style, yaml.width = _Writer, False, 1 << 20
    yaml.sort_base_mapping_type_on_output = False  # pyright: ignore[reportAttributeAccessIssue]
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump({"format": FORMAT, "resources": rows}, text)
    write_durably(real_path(path), text.getvalue().encode())


def _sighting(written: object, place: str) -> CapturedObject:
    try:
        row = _Row.model_validate(written)
    except ValidationError as error:
        problem = error.errors()[0]
        what = f"{problem['loc'][0]}: {problem['msg']}" if problem["loc"] else "it must be a mapping"
        raise DeedError(f"{place}: {what}", hint=_HINT) from None
    if row.status not in _STATUSES:
        raise DeedError(
            f"{place}: the status {quote(row.status)} is not defined",
            hint="Write present, absent or unknown.",
        )
    return CapturedObject(
        row.kind, row.id, row.status, row.declared or {}, row.observed or {}, row.reason or ""
    )
