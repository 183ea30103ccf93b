"""What the log and the spills hold, read from docs/log.md's format and with none of deed's code."""

import base64
import hmac
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgpack
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

Attributes = dict[str, Any]


@dataclass(frozen=True)
class StoredRecord:
    address: str
    type: str
    current: Attributes | None
    deposed: tuple[Attributes, ...]
    facts: Attributes

    @property
    def serials(self) -> list[int]:
        return [each["serial"] for each in (self.current, *self.deposed) if each]


@dataclass
class StoredStep:
    """One event of one resource, or one finding about it."""

    topic: str
    event: Attributes
    record: StoredRecord | None  # afterwards
    at: str = ""  # of its commit


@dataclass
class StoredLog:
    steps: list[StoredStep] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # their hashes
    links_with_changes: set[str] = field(default_factory=set)
    records: dict[str, StoredRecord] = field(default_factory=dict)  # by resource id
    intents: dict[tuple[str, str | None, str], Attributes] = field(default_factory=dict)
    opened: dict[str, Attributes] = field(default_factory=dict)  # by transaction, as are the next two
    closed: dict[str, Attributes] = field(default_factory=dict)
    topics: dict[str, list[str]] = field(default_factory=dict)  # of its resource events
    forgotten: dict[int, str] = field(default_factory=dict)  # each object's serial, and the transaction
    locked: dict[str, list[str]] = field(default_factory=dict)  # what each transaction wrote or froze

    def holders(self, serial: int) -> list[str]:
        return [each.address for each in self.records.values() for held in each.serials if held == serial]

    def by_address(self) -> dict[str, StoredRecord]:
        return {each.address: each for each in self.records.values()}

    def in_doubt(self, address: str, operation: str) -> bool:
        return any(
            (each["address"], each["operation"]) == (address, operation) for each in self.intents.values()
        )


class Reader:
    """It remembers every key that it has seen, so it can read what deed no longer can."""

    def __init__(self, log: Path, key_file: Path) -> None:
        self._log, self._key_file = log, key_file
        self._ciphers: dict[str, AESGCM] = {}
        self._estate = ""

    def learn_keys(self) -> None:
        self._learn(map(base64.b64decode, json.loads(self._key_file.read_bytes())["keys"]))

    def learn_team_keys(self, signing_seed: bytes) -> bytes | None:
        """As the member with that key. Gives the keyring as it is stored."""
        with closing(sqlite3.connect(self._log)) as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'team_keyring'").fetchone():
                return None
            (stored,) = database.execute("SELECT content FROM team_keyring").fetchone()
        own = X25519PrivateKey.from_private_bytes(hmac.digest(signing_seed, b"deed wrapping key", "sha256"))
        suite = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
        self._learn(
            suite.decrypt(
                base64.b64decode(each[own.public_key().public_bytes_raw().hex()]),
                own,
                f"deed data key {name}".encode(),
            )
            for name, each in json.loads(stored)["members"].items()
            if name not in self._ciphers
        )
        return stored

    def _learn(self, materials: Iterable[bytes]) -> None:
        for material in materials:
            name = hmac.digest(material, b"deed id", "sha256").hex()[:12]
            self._ciphers[name] = AESGCM(hmac.digest(material, b"deed seal", "sha256"))

    def log(self, path: Path | None = None) -> StoredLog:
        with closing(sqlite3.connect(f"{(path or self._log).as_uri()}?mode=rw", uri=True)) as database:
            rows = database.execute(
                "SELECT originator_id, originator_version, topic, state FROM stored_events ORDER BY rowid"
            ).fetchall()
        log, has_changes = StoredLog(), False
        for stream, version, topic, state in rows:
            event = json.loads(state)
            if topic == "estate.created":
                self._estate = event["estate"]
            elif topic == "chain.linked":
                log.links.append(event["hash"])
                log.links_with_changes |= {event["hash"]} if has_changes else set()
                has_changes = False
                for step in takewhile(lambda each: not each.at, reversed(log.steps)):
                    step.at = event["at"]
            elif topic == "drift.seen":
                log.steps.append(StoredStep(topic, event, None))
            elif topic in ("transaction.opened", "transaction.closed"):
                (log.opened if topic.endswith("opened") else log.closed)[event["txn"]] = event
            elif topic in ("locks.taken", "locks.frozen"):
                log.locked[event["txn"]] = event.get("writes") or event.get("addresses") or []
            elif stream.startswith("resource:"):
                has_changes |= topic != "resource.resealed"
                self._fold(log, topic, event, f"{stream}/{version}/{topic}")
                log.steps.append(StoredStep(topic, event, log.records.get(event["resource"])))
        return log

    def serials_in(self, spill: Path) -> set[int]:
        return set(_serials_within(self._spilt(spill)))

    def creations_begun_in(self, spill: Path) -> set[str]:
        """Their addresses. A spill has an intent only while it lacks the result."""
        events = (event for event, _ in self._spilt(spill)["events"])
        started = (each for topic, _, each, _ in events if topic == "change.started")
        return {each["address"] for each in started if each["operation"] == "create"}

    def _spilt(self, spill: Path) -> Any:
        return self._open(json.loads(spill.read_bytes())["sealed"], f"spill/{spill.stem.rpartition('-')[2]}")

    def _fold(self, log: StoredLog, topic: str, event: Attributes, place: str) -> None:
        resource, txn = event["resource"], log.opened[event["txn"]].get("results_of", event["txn"])
        slot = resource, event.get("deposed"), txn
        log.topics.setdefault(event["txn"], []).append(topic)
        if topic == "change.started":
            log.intents[slot] = event
        elif topic == "doubt.settled" and event["by"] != "result":
            log.intents = {key: each for key, each in log.intents.items() if key[:2] != slot[:2]}
        elif topic in ("resource.created", "resource.updated", "resource.deleted", "doubt.settled") or (
            topic == "change.failed" and not event.get("in_doubt")
        ):
            log.intents.pop(slot, None)
        if not topic.startswith("resource."):
            return
        before = log.records.pop(resource, None)
        if "facts" in event:
            sealed = self._open(event["sealed"], place)
            current = sealed["current"] and sealed["current"]["object"][0]
            deposed = tuple(each["object"][0] for each in sealed["deposed"].values())
            log.records[resource] = StoredRecord(
                event["address"], event["facts"]["type"], current, deposed, event["facts"]
            )
        if before and topic in ("resource.forgotten", "resource.reinstated"):
            kept = log.records[resource].serials if resource in log.records else ()
            log.forgotten |= {serial: event["txn"] for serial in before.serials if serial not in kept}

    def _open(self, token: str, place: str) -> Any:
        name, _, text = token.partition(":")
        raw = base64.b64decode(text)
        framed = self._ciphers[name].decrypt(raw[:12], raw[12:], f"{self._estate}/{place}".encode())
        return msgpack.unpackb(zlib.decompress(framed[1:]) if framed[0] else framed[1:])


def _serials_within(data: Any) -> Iterator[int]:
    if isinstance(data, dict) and isinstance(data.get("serial"), int):
        yield data["serial"]
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _serials_within(inner)
