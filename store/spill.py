"""What a transaction did and the log may lack, kept sealed in a file until a command takes it in."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field
from pathlib import Path
from typing import Any

from ..domain.errors import BrokenLog, KeyUnavailable, StoreError
from ..domain.events import (
    ChangesPlanned,
    NewerEvent,
    Position,
    ResourceEvent,
    Sealed,
    TransactionOpened,
    event_from_data,
    event_to_data,
)
from ..domain.events.late import LateEvent
from ..domain.events.payloads import ProviderAnswers
from ..domain.immutable import immutable
from ..domain.state.late_results import event_key, with_records_before
from .files import write_durably
from .keyring import Key, KeyFile, Keyring, key_id_of
from .signer import Signer
from .store import OwnCommits, Store
from .transaction import Transaction

SPILL_FORMAT = 2


@immutable
class Spill:
    txn: str
    events: Sequence[LateEvent]
    answers: Sequence[Any] = ()  # the providers', for replay
    # The rest is for a log that has fallen back. Format 1 has none of it.
    opened: TransactionOpened | None = None
    planned: ChangesPlanned | None = None
    blobs: Mapping[str, bytes] = field(default_factory=dict)
    head: Position | None = None  # its command's last commit that was confirmed
    links: Sequence[str] = ()  # the short hash of each of that command's commits
    floor: Position | None = None  # the last commit before them in which anyone else changed a resource

    @classmethod
    def of(cls, txn: Transaction, commits: OwnCommits) -> "Spill | None":
        """None if the transaction has done nothing to any resource."""
        unwritten = txn.unwritten[:]  # the engine may be adding to it
        own = {
            event_key(each): each for each in (*txn.written, *unwritten) if isinstance(each, ResourceEvent)
        }
        events = with_records_before(own.values(), txn.relied_on.values())
        answers = [
            call
            for each in unwritten
            if isinstance(each.payload, ProviderAnswers)
            for call in each.payload.calls
        ]
        planned = txn.planned and txn.planned.model_copy(update={"payload": None})
        position = commits.head, commits.links[:], commits.floor
        return (
            cls(txn.id, events, answers, txn.opened, planned, txn.blobs.contents, *position)
            if events
            else None
        )

    def to_data(self) -> dict[str, Any]:
        return {
            "events": [each.to_data() for each in self.events],
            "answers": list(self.answers),
            "blobs": dict(self.blobs),
            "links": list(self.links),
            **{name: event_to_data(each) for name in ("opened", "planned") if (each := getattr(self, name))},
            **{name: each.model_dump() for name in ("head", "floor") if (each := getattr(self, name))},
        }

    @classmethod
    def from_data(cls, txn: str, data: dict[str, Any]) -> "Spill":
        data["events"] = [LateEvent.from_data(each) for each in data["events"]]
        data |= {name: event_from_data(*data[name]) for name in ("opened", "planned") if name in data}
        data |= {name: Position(**data[name]) for name in ("head", "floor") if name in data}
        return cls(txn, **data)


class Spills:
    def __init__(self, estate: str, directories: Sequence[Path]) -> None:
        """The first directory that takes the file is used, since the log's own disk may be the full one."""
        self._estate = estate
        self._last_resort = Path(tempfile.gettempdir(), f"deed-{os.getuid()}")  # which anyone could have made
        self._directories = [*directories, self._last_resort]

    def keep(self, spill: Spill, key: Key, spare: "SpareKey") -> Path | None:
        """Where it now is, or None if no disk took it."""
        data, place = spill.to_data(), self._place(spill.txn)
        document = {
            "format": SPILL_FORMAT,
            "sealed": key.seal(data, place),
            "spare": {"keyring": spare.keyring.decode(), "sealed": spare.key.seal(data, place)},
        }
        first, *others = self._directories
        # A `.deed` that has been taken away may be put back over whatever stands in its place.
        for directory in self._directories if first.parent.is_dir() else others:
            with suppress(OSError):
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_durably(self._file(directory, spill.txn), json.dumps(document).encode())
                self.discard(spill.txn, but_in=directory)  # an earlier one has less
                return self._file(directory, spill.txn)
        return None

    def discard(self, txn: str, *, but_in: Path | None = None) -> None:
        for directory in self._directories:
            if directory != but_in:
                with suppress(OSError):
                    self._file(directory, txn).unlink()

    def waiting(self) -> Iterator[tuple[str, Path]]:
        """Each file, with its transaction."""
        for directory in self._directories:
            with suppress(OSError):
                if directory != self._last_resort or directory.stat().st_uid == os.getuid():
                    found = sorted(directory.glob(f"{self._estate}-*.spill"))
                    yield from ((path.stem.rpartition("-")[2], path) for path in found)

    def read(self, txn: str, path: Path, store: Store, signer: Signer) -> Spill:
        newer = StoreError(f"{path} holds results from a newer deed", hint="Upgrade deed.")
        try:
            document = json.loads(path.read_bytes())
            if document["format"] > SPILL_FORMAT:
                raise newer
            data = self._opened(document, txn, store, signer)
            return Spill.from_data(txn, data) if document["format"] > 1 else _of_format_1(txn, data, store)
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
        except NewerEvent:
            raise newer from None

    def _opened(self, document: dict[str, Any], txn: str, store: Store, signer: Signer) -> Any:
        try:
            return store.unseal(Sealed(document["sealed"], self._place(txn)))
        except KeyUnavailable:
            if spare := document.get("spare"):
                with suppress(KeyUnavailable):
                    file = KeyFile("the spill", spare["keyring"].encode, lambda content, is_wrapped: None)
                    key = Keyring(file, _passphrase(store, signer)).key(key_id_of(spare["sealed"]))
                    return key.open(Sealed(spare["sealed"], self._place(txn)))
            raise

    def _file(self, directory: Path, txn: str) -> Path:
        return directory / f"{self._estate}-{txn}.spill"

    def _place(self, txn: str) -> str:
        return f"{self._estate}/spill/{txn}"


class SpareKey:
    """Travels in the spill, wrapped, since the estate's keyring may fall back to before the sealing key."""

    def __init__(self, store: Store, signer: Signer) -> None:
        written: list[bytes] = []
        file = KeyFile("the spill", lambda: None, lambda content, is_wrapped: written.append(content))
        self.key = Keyring(file, _passphrase(store, signer)).add_new_key()
        self.keyring = written[0]


def _passphrase(store: Store, signer: Signer) -> str:
    """Without a passphrase, only the holder of the signing key can make this one."""
    return store.keyring.passphrase or signer.sign("deed spill")


def _of_format_1(txn: str, stored: list[Any], store: Store) -> Spill:
    """It has only the results that the log could not take, so the log has the records before them."""
    events: list[Any] = [event_from_data(*each) for each in stored]
    first = {each.resource: each.revision for each in reversed(events) if hasattr(each, "revision")}
    versions = (store.history.version_numbered(resource, number - 1) for resource, number in first.items())
    return Spill(
        txn, with_records_before(events, (store.record(v.event) for v in versions if v and v.event.metadata))
    )
