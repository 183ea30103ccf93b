"""The package `pravo.dev/pravo`."""

from functools import cache
from importlib.resources import files

BUILTIN_IMPORT = "pravo.dev/pravo"
BUILTIN_KEY = f"{BUILTIN_IMPORT}:pravo"  # its name among the packages of a program


@cache
def builtin_text() -> str:
    return files(__package__).joinpath("pravo.cue").read_text(encoding="utf-8")
