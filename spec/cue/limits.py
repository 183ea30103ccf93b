"""The limits that turn a spec that would never finish into an error."""

import sys

from ...domain.limits import NUMBER_DIGITS
from .errors import CueError, error_at
from .source import NOWHERE, Pos

SYNTAX_DEPTH = 500  # brackets within brackets, and clauses of one comprehension
NESTING = 600  # values within values, and calls of a definition within itself
RECURSION = 200  # definitions copied on the way to one operand
REFERENCE_DEPTH = 8_000  # values that each wait for the next
ITERATIONS = 1_000_000  # of one comprehension, and elements of one generated list
DISJUNCTS = 10_000  # combinations tried for one value
# Values worked out in one evaluation. The allowance grows with the text, its data and its loops, up to STEPS,
# so that a short spec that explodes is stopped early.
STEPS = 3_000_000
BASE_STEPS = 200_000
STEPS_PER_CHARACTER = 10
STEPS_PER_DATUM = 200
STEPS_PER_ITERATION = 2_000
SHARED_PER_STEP = 100  # values that are shared, and not copied, for the price of one
# On top of STEPS, for what the host makes of the values: a real module takes about 50 steps a resource.
STEPS_PER_CLAIM = 200
CLAIMED_STEPS = 10_000_000
TEXT_LENGTH = 64 * 1024 * 1024
ALL_TEXT = 1024 * 1024 * 1024  # characters made or written out in one evaluation
DIGITS = NUMBER_DIGITS
REGEXP_GROUPS = 250  # a match takes time and memory by the square of their number
PATH_LENGTH = 4_096  # of an import or an embed: no system opens a longer one
PYTHON_FRAMES = 200_000  # enough for the depths above; calls between Python functions use no C stack


class deep_calls:
    """Lets Python recurse as far as these limits need."""

    def __enter__(self) -> None:
        self.frames = sys.getrecursionlimit()
        sys.setrecursionlimit(max(self.frames, PYTHON_FRAMES))

    def __exit__(self, kind: type | None, *_: object) -> None:
        sys.setrecursionlimit(self.frames)
        if kind is RecursionError:
            raise exceeded(NOWHERE, "nested calls", PYTHON_FRAMES) from None


def exceeded(pos: Pos, what: str, limit: int) -> CueError:
    return error_at(
        pos,
        f"evaluation stopped at the limit of {limit:,} {what}",
        "Look for a definition that uses itself, or for loops or disjunctions that multiply.",
    )
