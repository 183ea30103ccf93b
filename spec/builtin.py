"""The package `pravo.dev/pravo`."""

from functools import cache
from pathlib import Path

BUILTIN_IMPORT = "pravo.dev/pravo"
BUILTIN_KEY = f"{BUILTIN_IMPORT}:pravo"  # its name among the packages of a program


@cache
def builtin_text() -> str:
    return Path(__file__).with_name("pravo.cue").read_text(encoding="utf-8")
