"""A network mirror, as `tofu providers mirror` lays one out."""

import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from ...domain.progress import ProgressCallback
from .cache import Shelf
from .origin import Build, ProviderName, Unavailable, Untrusted, Wanted
from .tokens import token_for

if TYPE_CHECKING:
    from .web import Web


class NetworkMirror:
    def __init__(self, url: str, cache: Path, progress: ProgressCallback) -> None:
        self.name = re.sub(r"(?<=://).*@", "", url)
        self._url = url.rstrip("/") + "/"
        self._shelf = Shelf(cache, self.name, identity=self.name.rstrip("/"))
        self._progress = progress

    def at_hand(self, wanted: Wanted) -> Build | None:
        return self._shelf.best(wanted)

    def fetch(self, wanted: Wanted) -> Build:
        from .web import Missing, Web

        if self._url.count("@") != urlsplit(self._url).netloc.count("@"):
            raise Unavailable("has a password with characters that must be percent-encoded")
        with Web(self._progress) as web:
            token = token_for(urlsplit(self._url).netloc.rpartition("@")[2])
            for name in wanted.name.aliases:
                try:
                    try:
                        index, _ = web.document(f"{self._url}{name}/index.json", token)
                    except Missing:
                        continue
                    return self._fetch(web, wanted, name, set(index["versions"]), token)
                except (KeyError, TypeError, AttributeError, ValueError):
                    raise Unavailable("gave an answer that is not the mirror protocol") from None
        raise Unavailable("has no such provider")

    def _fetch(
        self, web: "Web", wanted: Wanted, name: ProviderName, versions: set[str], token: str | None
    ) -> Build:
        from .archive import archive_hash, entries_hash, files_hash, unpack
        from .web import same_server

        base, key = f"{self._url}{name}/", wanted.mirrored_key(name)
        version = wanted.choose(versions)
        release, url = web.document(f"{base}{version}.json", token)
        offer = release["archives"].get(wanted.platform)
        if offer is None:
            raise Unavailable(f"has v{version}, but not for {wanted.platform}")
        listed = {
            f"sha256:{digest[3:].lower()}" if digest.startswith("zh:") else digest
            for digest in offer.get("hashes") or ()
        }
        label = f"the archive of provider {wanted.name} v{version} from {self.name}"

        def make(scratch: Path) -> tuple[Path, dict[str, str]]:
            archive, address = scratch / "provider.zip", urljoin(url, offer["url"])
            what = f"{wanted.name.namespace}/{wanted.name.type} v{version} from {self.name}"
            web.download(address, archive, what, token if same_server(address, base) else None)
            digest = archive_hash(archive)
            wanted.check(version, key, digest, self.name)
            executable = unpack(archive, scratch / "files", wanted.name, label)
            is_listed = digest in listed or files_hash(scratch / "files") in listed
            if listed and not is_listed and entries_hash(archive) not in listed:
                raise Untrusted(
                    f"{label} does not match the mirror's checksum",
                    hint="Nothing was installed. Try again; if it persists, tell whoever keeps the mirror.",
                )
            return executable, {key: digest}

        return self._shelf.obtain(wanted, version, key, None, make)
