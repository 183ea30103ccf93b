"""The project's files, as one evaluation saw them.

Which files a configuration reads is known only while it is planned. So each content, listing and absence is
recorded as it is read, and the same record answers the apply, a replay and a rollback.
"""

import os
import posixpath
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...domain.address import HALF_CHARACTER, quote
from ...domain.config.terraform_inputs import FileKind
from ...domain.errors import InvalidSpec
from ...domain.limits import SPEC_FILE, WHOLE_SPEC
from ...domain.text_input import bytes_within
from ..cue.embedding import held_content, held_text
from .errors import Refusal


@dataclass(slots=True)
class FileRecord:
    """By path from the root, with forward slashes. The root itself is "."."""

    contents: dict[str, str] = field(default_factory=dict)  # in the form of `Snapshot.files`
    kinds: dict[str, FileKind] = field(default_factory=dict)  # of what was asked about and not read
    listings: dict[str, tuple[str, ...]] = field(default_factory=dict)


class ProjectFiles:
    def __init__(self, record: FileRecord, root: Path | None = None) -> None:
        """With a root, what the record lacks is read from there and added to it."""
        self.record = record
        self._root = root
        self._size = 0
        self._outside: set[str] = set()
        self._by_directory: dict[str, list[str]] | None = None

    @classmethod
    def on_disk(cls, root: Path) -> "ProjectFiles":
        return cls(FileRecord(), root)

    @classmethod
    def of(cls, contents: Mapping[str, str]) -> "ProjectFiles":
        return cls(FileRecord(dict(contents)))

    def seal(self) -> None:
        """From here on only the record answers. Call it between the plan and the apply."""
        self._root = None

    def reopen(self, root: Path) -> None:
        self._root = root

    def admit(self, directory: str) -> None:
        """A module's directory counts as the project's, even where it lies beside the root or above it."""
        if _climbs(directory):
            self._outside.add(directory)

    def holds(self, path: str) -> bool:
        return not path.startswith(("/", "~")) and (
            not _climbs(path) or any(is_below(path, directory) for directory in self._outside)
        )

    def kind(self, path: str) -> FileKind:
        if path in self.record.contents:
            return "file"
        if path not in self.record.kinds:
            self.record.kinds[path] = _kind_at(self._on_disk(path), path)
        return self.record.kinds[path]

    def read(self, path: str) -> bytes | None:
        """None where there is no plain file."""
        if path not in self.record.contents:
            if self.kind(path) != "file":
                return None
            try:
                with self._on_disk(path).open("rb") as file:
                    content = bytes_within(SPEC_FILE, file, path, InvalidSpec)
            except OSError as error:
                raise _unreadable(path, error) from None
            self._size += len(content)
            if self._size > WHOLE_SPEC.size:
                raise InvalidSpec(
                    WHOLE_SPEC.passed_by(f"the spec, with {path},"), hint="Read fewer or smaller files."
                )
            self.record.contents[path] = held_text(content)
            del self.record.kinds[path]
        return held_content(self.record.contents[path])

    def names(self, directory: str) -> tuple[str, ...]:
        if directory not in self.record.listings:
            self.record.listings[directory] = self._listed(directory)
        return self.record.listings[directory]

    def files_ending_in(self, directory: str, endings: tuple[str, ...]) -> list[str]:
        """For a module's own files. Whoever asks reads all that count, so no listing needs recording."""
        if self._root is not None:
            paths = [
                posixpath.normpath(f"{directory}/{name}")
                for name in self._listed(directory)
                if name.endswith(endings)
            ]
            return [path for path in paths if not (self._root / path).is_dir()]
        if self._by_directory is None:
            self._by_directory = {}
            for path in sorted(self.record.contents):
                self._by_directory.setdefault(posixpath.dirname(path) or ".", []).append(path)
        return [path for path in self._by_directory.get(directory, ()) if path.endswith(endings)]

    def _listed(self, directory: str) -> tuple[str, ...]:
        place = self._on_disk(directory)
        try:
            names = sorted(os.listdir(place)) if _kind_at(place, directory) == "directory" else []
        except OSError as error:
            raise _unreadable(directory, error) from None
        for name in filter(HALF_CHARACTER.search, names):
            raise InvalidSpec(
                f"the name of {quote(name)} in {quote(directory)} is not UTF-8", hint="Rename it."
            )
        return tuple(names)

    def _on_disk(self, path: str) -> Path:
        if self._root is None:
            hint = "A file is recorded while it is planned. Apply again, now that its path is known."
            raise Refusal(f"the path {quote(path)}, which the snapshot does not hold", hint)
        return self._root / path


def _climbs(path: str) -> int:
    return path.split("/").count("..")


def is_below(path: str, directory: str) -> bool:
    """Or the directory itself. Both are normal paths from the root."""
    if posixpath.basename(directory) in (".", ".."):
        return _climbs(path) <= _climbs(directory)
    return f"{path}/".startswith(f"{directory}/")


def _kind_at(place: Path, path: str) -> FileKind:
    """Only what is surely absent counts as absent, since an apply destroys what a lost file declared."""
    try:
        mode = place.stat().st_mode
    except (FileNotFoundError, NotADirectoryError, ValueError):  # no name holds a zero byte
        return "absent"
    except OSError as error:
        raise _unreadable(path, error) from None
    return "file" if stat.S_ISREG(mode) else "directory" if stat.S_ISDIR(mode) else "other"


def _unreadable(path: str, error: OSError) -> InvalidSpec:
    return InvalidSpec(
        f"cannot read {quote(path)}: {error.strerror}",
        hint="Check its permissions and, if it is a link, its target.",
    )
