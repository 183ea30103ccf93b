"""How large and how deep an input may be. docs/limits.md states each, and `spec/cue/limits.py` has CUE's."""

from typing import Any, NamedTuple

MIB = 1024 * 1024


class SizeLimit(NamedTuple):
    of: str
    mib: int

    @property
    def size(self) -> int:
        return self.mib * MIB

    def passed_by(self, name: str) -> str:
        return f"{name} is larger than the limit of {self.mib:,} MiB for {self.of}"


SPEC_FILE = SizeLimit("a file of a spec", 64)
WHOLE_SPEC = SizeLimit("a whole spec", 256)
MODULE_PACKAGE = SizeLimit("a module's package", 1024)
POLICY_FILE = SizeLimit("a policy file", 16)
SETTINGS_FILE = SizeLimit("settings", 1)
LOCK_FILE = SizeLimit("a lock file", 1)
PLAN_FILE = SizeLimit("a saved plan", 1024)
CAPTURE_FILE = SizeLimit("a capture", 256)
STATE_FILE = SizeLimit("a state", 512)
FIXTURE_FILE = SizeLimit("recorded exchanges", 1024)
KEY_FILE = SizeLimit("a key file", 1)
THEME_FILE = SizeLimit("a theme", 4)

# What walks a value recurses, with several calls a level, and Python allows 1,000 calls.
DATA_DEPTH = 100
STATE_DEPTH = 200
CAPTURE_VALUES = 50_000_000  # with each alias spelt out
NUMBER_DIGITS = 4_000  # on either side of the point
ADDRESS_LENGTH = 10_000
CONSTRAINT_LENGTH = 1_000
VERSION_LENGTH = 128
TIME_LENGTH = 100

TOO_DEEP = f"is nested deeper than the limit of {DATA_DEPTH} levels"


def is_too_deep(data: Any) -> bool:
    """Of lists and dicts. It does not recurse, so any depth is safe to ask about."""
    level = [data]
    for _ in range(DATA_DEPTH + 1):
        holders = [each for each in level if isinstance(each, list | dict)]
        if not holders:
            return False
        level = [item for each in holders for item in (each.values() if isinstance(each, dict) else each)]
    return True
