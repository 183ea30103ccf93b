"""The newest position that this user has seen of each log: a chain cannot show that it was cut short."""

import hashlib
from contextlib import suppress
from pathlib import Path

from ..domain.errors import BrokenLog
from ..domain.events import Position
from .files import write_durably
from .log import Log


class RememberedHead:
    def __init__(self, log: Log, config_directory: Path, estate: str | None = None) -> None:
        self._log = log
        place = hashlib.sha256(log.backend.location.encode(errors="surrogateescape")).hexdigest()[:16]
        self._path = config_directory / "heads" / f"{estate or log.estate}-{place}.json"

    def check(self) -> None:
        seen = self._read()
        if seen is not None and not self._log.holds(seen):
            head = self._log.head()
            problem = "has been cut off" if head.link < seen.link else "has been rewritten"
            raise BrokenLog(
                f"the log fails verification at link {min(head.link + 1, seen.link)}: "
                f"its end {problem}, and link {seen.link} ({seen.hash[:16]}), which you saw, is gone",
                hint=f"`deed restore` a backup. If the older log is meant, delete {self._path}.",
            )

    def advance(self) -> None:
        seen, head = self._read(), self._log.head()
        if seen != head and (seen is None or self._log.holds(seen)):
            self.set(head)

    def set(self, head: Position) -> None:
        with suppress(OSError):  # a user with no home directory still gets the chain's own checks
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_durably(self._path, head.model_dump_json().encode())

    def _read(self) -> Position | None:
        try:
            return Position.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            return None
