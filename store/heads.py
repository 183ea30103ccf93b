"""The newest position that this user has seen of each log: a chain cannot show that it was cut short."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..domain.errors import BrokenLog
from ..domain.events import Position, short_hash
from ..domain.text_output import command_line
from .log import Log

_FILE_BYTES = 256


class RememberedHead:
    def __init__(self, log: Log, config_directory: Path, estate: str | None = None) -> None:
        self._log = log
        place = hashlib.sha256(log.backend.location.encode(errors="surrogateescape")).hexdigest()[:16]
        self._path = config_directory / "heads" / f"{estate or log.estate}-{place}.json"

    def gone(self) -> Position | None:
        """The remembered head, unless the log holds it or says that all its work was handed in again."""
        return self._unless_accounted_for(self._read())

    def check(self, is_in_a_spill: Callable[[Position], bool] = lambda seen: False) -> None:
        seen = self.gone()
        if seen is not None and not is_in_a_spill(seen):
            head = self._log.head()
            problem = "has been cut off" if head.link < seen.link else "has been rewritten"
            raise BrokenLog(
                f"the log fails verification at link {min(head.link + 1, seen.link)}: "
                f"its end {problem}, and link {seen.link} ({short_hash(seen)}), which you saw, is gone",
                hint="`deed restore` a backup that has it. To carry on with the older log, run"
                f" `{command_line('rm', self._path)}`, and import or delete what the lost work made.",
            )

    def advance(self, head: Position) -> None:
        seen = self._read()
        if seen == head or self._unless_accounted_for(seen):
            return
        if seen is None or seen.link < head.link or not self._log.holds(seen):
            self.set(head)

    def set(self, head: Position) -> None:
        """In place and unsynced, since it follows every commit."""
        with suppress(OSError):  # a user with no home directory still gets the chain's own checks
            if not self._path.exists():
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, head.model_dump_json().encode().ljust(_FILE_BYTES))
            finally:
                os.close(descriptor)

    def _unless_accounted_for(self, seen: Position | None) -> Position | None:
        if seen is None or self._log.holds(seen):
            return None
        return None if any(short_hash(seen) in each.made_good for each in self._log.lost_heads()) else seen

    def _read(self) -> Position | None:
        try:
            return Position.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            return None
