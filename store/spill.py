"""Results that the log could not take, kept sealed in a file until the next command takes them in."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..domain.errors import BrokenLog, KeyUnavailable, StoreError
from ..domain.events import Event, ResourceEvent, Sealed
from ..domain.late import is_result
from .files import write_durably
from .keyring import Key
from .mapper import NewerEvent, todays_event
from .store import Store

SPILL_FORMAT = 1


class Spills:
    def __init__(self, estate: str, directories: Sequence[Path]) -> None:
        """The first directory that takes the file is used, since the log's own disk may be the full one."""
        self._estate = estate
        self._last_resort = Path(tempfile.gettempdir(), f"deed-{os.getuid()}")  # which anyone could have made
        self._directories = [*directories, self._last_resort]

    def keep(self, txn: str, events: Sequence[Event], key: Key) -> Path | None:
        """Where the results among the events now are; None if there are none, or no disk took them."""
        results = [
            [each.TOPIC, each.VERSION, each.model_dump(mode="json"), each.payload]
            for each in events
            if is_result(each)
        ]
        if not results:
            return None
        content = json.dumps({"format": SPILL_FORMAT, "sealed": key.seal(results, self._place(txn))}).encode()
        for directory in self._directories:
            with suppress(OSError):
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_durably(path := directory / f"{self._estate}-{txn}.spill", content)
                return path
        return None

    def discard(self, txn: str) -> None:
        for directory in self._directories:
            with suppress(OSError):
                (directory / f"{self._estate}-{txn}.spill").unlink()

    def waiting(self) -> Iterator[tuple[str, Path]]:
        """Each file, with its transaction."""
        for directory in self._directories:
            with suppress(OSError):
                if directory != self._last_resort or directory.stat().st_uid == os.getuid():
                    found = sorted(directory.glob(f"{self._estate}-*.spill"))
                    yield from ((path.stem.rpartition("-")[2], path) for path in found)

    def read(self, txn: str, path: Path, store: Store) -> list[ResourceEvent]:
        newer = StoreError(f"{path} holds results from a newer deed", hint="Upgrade deed.")
        try:
            document = json.loads(path.read_bytes())
            if document["format"] > SPILL_FORMAT:
                raise newer
            stored = store.open(Sealed(document["sealed"], self._place(txn)))
        except (ValueError, KeyError, TypeError, BrokenLog):
            raise StoreError(
                f"{path} should hold results of txn {txn}, and is damaged",
                hint="Move it away. What it held is then listed by `deed recover`.",
            ) from None
        except KeyUnavailable as error:
            raise KeyUnavailable(
                f"{path} holds results of txn {txn}: {error.what}",
                hint=f"{error.hint} To go on without those results, move the file away.",
            ) from None
        try:
            events = [todays_event(*each) for each in stored]
        except NewerEvent:
            raise newer from None
        return [each for each in events if isinstance(each, ResourceEvent)]

    def _place(self, txn: str) -> str:
        return f"{self._estate}/spill/{txn}"
