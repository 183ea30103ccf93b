"""A large value is sealed once, as a blob, however many payloads hold it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..domain.errors import BrokenLog
from ..domain.events import BlobStored, BlobsUsed, Event, blob_stream
from ..domain.events.payloads import BlobContent
from ..domain.values.packing import BlobReference, pack, unpack
from ..domain.values.value import Typed
from .keyring import Key, sealing_key_of

if TYPE_CHECKING:
    from .log import Log

LARGE_BYTES = 256 * 1024
_ATTRIBUTE_DEPTH = 2  # a collection above this is a payload's own, and no other payload would repeat it


class LargeValues:
    """Seals the payloads of one commit, and collects the values that it takes out of them."""

    def __init__(self, key: Key) -> None:
        self._key = key
        self._contents: dict[str, bytes] = {}

    def seal(self, data: Any, place: str) -> str:
        packed = pack(data)
        if len(packed) >= LARGE_BYTES and not isinstance(data, bytes):  # bytes are a blob's own payload
            packed = pack(self._with_references(data, 0)[0])
        return self._key.seal_packed(packed, place)

    def events(self, log: "Log", others: Sequence[Event]) -> list[Event]:
        """What the commit needs besides `others`."""
        if not self._contents:
            return []
        included = {event.digest for event in others if isinstance(event, BlobStored)}
        rest = {digest: content for digest, content in self._contents.items() if digest not in included}
        return [*missing_blobs(log, self._key, rest), BlobsUsed(digests=tuple(self._contents))]

    def _with_references(self, value: Any, depth: int) -> tuple[Any, bool]:
        """Also says whether it now has any. The innermost large parts are the ones that others share."""
        if isinstance(value, str):
            content = value.encode(errors="surrogatepass")
            return (self._put(content, is_text=True), True) if len(content) >= LARGE_BYTES else (value, False)
        if isinstance(value, Typed):
            inner, has_any = self._with_references(value.value, depth)
            return Typed(value.type, inner), has_any
        if not isinstance(value, dict | list | tuple) or len(packed := pack(value)) < LARGE_BYTES:
            return value, False
        items = value.values() if isinstance(value, dict) else value
        parts = [self._with_references(item, depth + 1) for item in items]
        if any(has_any for _, has_any in parts):
            smaller = [part for part, _ in parts]
            return dict(zip(value, smaller, strict=True)) if isinstance(value, dict) else smaller, True
        return (self._put(packed, is_text=False), True) if depth >= _ATTRIBUTE_DEPTH else (value, False)

    def _put(self, content: bytes, *, is_text: bool) -> BlobReference:
        digest = self._key.digest(content)
        self._contents[digest] = content
        return BlobReference(digest, is_text)


def missing_blobs(log: "Log", key: Key, contents: Mapping[str, bytes]) -> list[Event]:
    """The events that store those which the log lacks under this key."""
    stored = log.newest(list(map(blob_stream, contents)))
    return [
        BlobStored(digest=digest, payload=BlobContent(content))
        for digest, content in contents.items()
        if not (entry := stored.get(blob_stream(digest))) or sealing_key_of(entry.event) != key.id
    ]


def large_value(log: "Log", key: Key, reference: BlobReference) -> Any:
    """`key` sealed the payload that refers to it, and so the blob too."""
    for entry in log.stream(blob_stream(reference.digest)):
        content = key.open(entry.event.payload) if sealing_key_of(entry.event) == key.id else None
        if content is not None and key.digest(content) == reference.digest:
            return content.decode(errors="surrogatepass") if reference.is_text else unpack(content)
    raise BrokenLog(f"the log lacks {blob_stream(reference.digest)}", hint="Run `deed verify`.")
