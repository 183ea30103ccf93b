"""A `deed` that starts at once, for tests that need a process and do not kill it, stop it or time it."""

import contextlib
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

from support.nursery import running_nursery, write_script

_running = contextlib.ExitStack()
stop = _running.close


@cache
def program():
    path = Path(_running.enter_context(tempfile.TemporaryDirectory(prefix="deed-forked-")), "deed")
    write_script(path, _running.enter_context(running_nursery("deed")))
    return path


def search_path(*programs):
    """A PATH that has it, this Python and the programs."""
    folders = (str(Path(each).parent) for each in (program(), sys.executable, *programs))
    return os.pathsep.join([*folders, os.environ["PATH"]])
