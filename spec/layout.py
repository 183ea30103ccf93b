"""Laying out fields as `cue fmt` does."""

from collections.abc import Sequence


def field_lines(fields: Sequence[tuple[str, str]], indent: str) -> list[str]:
    """Each field is its label with the colon, and its value. The values of simple neighbours line up."""
    lines: list[str] = []
    run: list[tuple[str, str]] = []
    for label, value in [*fields, ("", "{")]:
        if label and "\n" not in value and value[:1] not in "{[":
            run.append((label, value))
            continue
        width = max((len(name) for name, _ in run), default=0)
        lines += [f"{indent}{name:<{width}} {text}" for name, text in run]
        lines.append(f"{indent}{label} {value}" if label else f"{indent}{value}")
        run = []
    return lines[:-1]


def struct_text(fields: Sequence[tuple[str, str]], indent: str) -> str:
    return "\n".join(["{", *field_lines(fields, indent + "\t"), indent + "}"]) if fields else "{}"
