"""Snapshots and schemas, each piece kept once however many transactions name it."""

from collections.abc import Mapping

from ..domain.config.nodes import Snapshot
from ..domain.config.terraform_inputs import TerraformInputs
from ..domain.errors import BrokenLog
from ..domain.events import Event, blob_stream
from ..domain.values.packing import pack, unpack
from .keyring import sealing_key_of
from .large_values import missing_blobs
from .store import Store


class Blobs:
    """Names contents at once, and hands over the events for those that the log lacks."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.contents: dict[str, bytes] = {}  # all that has been put, by digest

    def put(self, content: bytes) -> str:
        digest = self._store.sealing_key().digest(content)
        self.contents[digest] = content
        return digest

    def put_all(self, contents: Mapping[str, bytes]) -> dict[str, str]:
        key = self._store.sealing_key()
        digests = {name: key.digest(content) for name, content in sorted(contents.items())}
        self.contents.update((digest, contents[name]) for name, digest in digests.items())
        return digests

    def put_snapshot(self, snapshot: Snapshot) -> str:
        files = self.put_all(
            {path: text.encode(errors="surrogatepass") for path, text in snapshot.files.items()}
        )
        inputs = {"tags": snapshot.tags, "env": snapshot.env, "system": snapshot.system}
        index = {"files": files, **{name: dict(sorted(each.items())) for name, each in inputs.items()}}
        return self.put(
            pack(index | ({"terraform": snapshot.terraform.to_data()} if snapshot.terraform else {}))
        )

    def put_again(self, snapshot: str) -> None:
        """Seals a snapshot under today's key, by the name that records already know it by."""
        self.contents[snapshot] = self.get(snapshot)
        for digest in unpack(self.contents[snapshot])["files"].values():
            self.contents[digest] = self.get(digest)

    def events(self) -> list[Event]:
        """Ask while holding the commit lock, so that two transactions never store the same piece."""
        return missing_blobs(self._store.log, self._store.sealing_key(), self.contents)

    def key_of(self, digest: str) -> str | None:
        """The id of the key that last sealed it."""
        stored = self._newest(digest)
        return None if stored is None else sealing_key_of(stored)

    def get(self, digest: str) -> bytes:
        stored = self._newest(digest)
        if stored is None:
            raise BrokenLog(f"the log lacks {blob_stream(digest)}", hint="Run `deed verify`.")
        return self._store.open(stored.payload).content

    def snapshot(self, digest: str, *, with_files: bool = True) -> Snapshot:
        index = unpack(self.get(digest))
        files = index["files"] if with_files else {}
        texts = {path: self.get(file).decode(errors="surrogatepass") for path, file in files.items()}
        terraform = TerraformInputs.from_data(index["terraform"]) if "terraform" in index else None
        return Snapshot(texts, index["tags"], index["env"], index["system"], terraform)

    def file_digests(self, snapshot: str) -> list[str]:
        return list(unpack(self.get(snapshot))["files"].values())

    def mentions_policies(self, snapshot: str | None) -> bool:
        """Much cheaper than loading its spec, and never false of one that has any."""
        texts = self.snapshot(snapshot).files.values() if snapshot else ()
        return any("#Policy" in text for text in texts)

    def _newest(self, digest: str) -> Event | None:
        entries = self._store.log.stream(blob_stream(digest), limit=1, newest_first=True)
        return entries[0].event if entries else None
