"""A CUE evaluator that knows nothing of resources. `evaluator` tells how it works."""

from collections.abc import Mapping

from .errors import CueError

__all__ = ["CueError", "export_json"]


def export_json(files: Mapping[str, str], tag_values: Mapping[str, str] | None = None) -> str:
    """The package in the root of `files`, as `cue export` gives it but compact. Raises `CueError`."""
    from .collecting import collection_paused
    from .errors import Failure
    from .export import json_text, to_data
    from .packages import Program
    from .report import as_error
    from .source import NOWHERE
    from .tags import Tags

    def exported() -> str:
        program = Program(files, Tags(tag_values))
        with program.evaluator.running():
            try:
                if (failure := program.evaluator.validate(program.root)) is not None:
                    raise failure
                return json_text(to_data(program.evaluator, program.root, NOWHERE))
            except Failure as failure:
                raise as_error(failure) from None

    with collection_paused():  # until the program is garbage, so that one pass frees it
        return exported()
