"""Events of the estate as a whole: its keys, its chain and its blobs."""

from datetime import datetime

from .base import CHAIN_STREAM, Event, Position, Sealable
from .payloads import (
    BlobContent,
)


class EstateCreated(Event):
    TOPIC = "estate.created"
    estate: str
    format: int
    key: str


class KeyRotated(Event):
    TOPIC = "key.rotated"
    txn: str
    key: str  # seals everything from here on


class KeyErased(Event):
    TOPIC = "key.erased"
    txn: str
    key: str


class HeadLost(Event):
    """The log fell back to an older copy under a running command, whose last commit had been `head`."""

    TOPIC = "head.lost"
    txn: str
    head: Position
    # The short hashes of that command's commits, if no one else's change was lost with them.
    made_good: tuple[str, ...] = ()


class CommitSigned(Event):
    """Ends a commit, and vouches for it and for everything before it."""

    TOPIC = "chain.linked"
    number: int
    previous: str
    events: str  # the digest of the commit's other events, as stored
    at: datetime
    actor: str
    signer: str
    hash: str
    signature: str

    @property
    def stream(self) -> str:
        return CHAIN_STREAM


class BlobStored(Event):
    """A file, a schema or a snapshot's index, kept once under a keyed digest of its content."""

    TOPIC = "blob.stored"
    digest: str
    payload: Sealable[BlobContent] = None

    @property
    def stream(self) -> str:
        return blob_stream(self.digest)


class BlobsUsed(Event):
    """Payloads of this commit refer to large values that are kept as blobs. Release 1.0 stops at it."""

    TOPIC = "blobs.used"
    digests: tuple[str, ...]

    @property
    def stream(self) -> str:
        return "blobs"


def blob_stream(digest: str) -> str:
    return f"blob:{digest}"
