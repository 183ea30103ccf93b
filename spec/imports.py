"""Following imports from the root package, by the files' headers alone."""

from collections.abc import Callable, Iterable, Iterator

from .cue.packages import directories_of, split_import
from .cue.source import NOWHERE, Pos
from .cue.syntax import File
from .provider_imports import SUPPLIED_PREFIX


def reached_headers(module: str | None, headers_in: Callable[[str, Pos], Iterable[File]]) -> Iterator[File]:
    """Each file once. `headers_in` is given a directory, and the place of the import that leads there."""
    wanted: list[tuple[str, str | None, Pos]] = [("", None, NOWHERE)]  # with a package there, or any
    asked: set[tuple[str, str]] = set()
    for directory, package, pos in wanted:
        for header in headers_in(directory, pos):
            if package not in (None, header.package):
                continue
            yield header
            for each in header.imports:
                path, name = split_import(each.path)
                for other in () if path.startswith(SUPPLIED_PREFIX) else directories_of(path, module):
                    if other and (other, name) not in asked:  # the root has been read whole
                        asked.add((other, name))
                        wanted.append((other, name, each.pos))
