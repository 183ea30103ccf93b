"""The limits that turn a configuration that would never finish into an error."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ...domain.limits import DATA_DEPTH, NUMBER_DIGITS

SYNTAX_DEPTH = 200  # brackets, blocks, templates and operators within one another
VALUE_DEPTH = DATA_DEPTH - 2  # a node's configuration is two levels more
VALUE_SIZE = 5_000_000  # the parts of one value, where 16 characters count as a part
TEXT_LENGTH = 64 * 1024 * 1024
DIGITS = NUMBER_DIGITS
REFERENCE_DEPTH = 1_000  # locals, variables and outputs that each wait for the next
PATTERN_GROUPS = 250  # a match takes time and memory by the square of their number
TEMPLATE_DEPTH = 100  # templates that render one another
MODULE_DEPTH = 50
MODULE_CALLS = 10_000  # in the tree, before `count` and `for_each`
INSTANCES = 500_000  # of resources and modules, and one for each block in each instance of a module
DEPENDENCIES = 20_000_000  # of all nodes together
# Of one evaluation. A turn of a loop costs the length of its text, and a call the size of its values.
WORK = 200_000_000
PYTHON_FRAMES = 50_000  # enough for the depths above; calls between Python functions use no C stack


class LimitExceeded(Exception):
    """Raised where no place in a file is at hand. `try` and `can` never catch it."""

    def __init__(self, limit: int, of: str) -> None:
        super().__init__(f"evaluation stopped at the limit of {limit:,} {of}")


@contextmanager
def deep_calls() -> Iterator[None]:
    """Lets Python recurse as far as these limits need, and spares it collecting over a growing tree."""
    frames, is_collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(frames, PYTHON_FRAMES))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(frames)
        if is_collecting:
            gc.enable()


def check_length(length: int) -> None:
    """For a string that is about to be made."""
    if length > TEXT_LENGTH:
        raise LimitExceeded(TEXT_LENGTH, "characters in one string")
