"""The registry that a provider's address names."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from ...domain.progress import Progress, ProgressCallback
from ...domain.providers.sources import DEFAULT_HOST
from ...domain.text_output import printable
from .cache import Shelf
from .origin import Build, Unavailable, Untrusted, Wanted
from .tokens import token_for

if TYPE_CHECKING:
    from .web import Web

UNSIGNED_HOST = DEFAULT_HOST  # lists providers whose authors gave it no key

_REFUSED = "Nothing was installed. Try again; if it persists, tell whoever publishes the provider."
_SUM_LINE = re.compile(r"^[ \t]*([0-9a-fA-F]{64})[ \t]+\*?(\S+)[ \t\r]*$", re.MULTILINE)


class Registry:
    name = "registry"

    def __init__(self, cache: Path, progress: ProgressCallback) -> None:
        self._shelf = Shelf(cache, self.name)
        self._progress = progress
        self._services: dict[str, str | Unavailable] = {}  # by host: one that is down is waited for once

    def at_hand(self, wanted: Wanted) -> Build | None:
        if build := self._shelf.best(wanted):
            return build
        # Release 1.0 fetched from the default host, whichever was named. What it locked then still serves.
        key = wanted.name.hash_key(wanted.platform)
        if wanted.pinned_version and key not in wanted.hashes and wanted.platform in wanted.hashes:
            return self._shelf.best(replace(wanted, name=replace(wanted.name, host=DEFAULT_HOST)))
        return None

    def fetch(self, wanted: Wanted) -> Build:
        from .web import Web

        with Web(self._progress) as web:
            try:
                return self._fetch(web, wanted)
            except (KeyError, TypeError, AttributeError, ValueError):
                raise Unavailable(
                    f"{wanted.name.host} gave an answer that is not the registry protocol"
                ) from None

    def _fetch(self, web: "Web", wanted: Wanted) -> Build:
        from .archive import archive_hash, unpack
        from .web import Missing

        name, token = wanted.name, token_for(wanted.name.host)
        base = urljoin(self._service(web, name.host), f"{name.namespace}/{name.type}/")
        try:
            listing, _ = web.document(f"{base}versions", token)
        except Missing:
            raise Unavailable(f"{name.host} has no such provider") from None
        for warning in listing.get("warnings") or ():
            about = f"{name.host} warns of {name.namespace}/{name.type}"
            self._progress(Progress("note", f"{about}: {printable(str(warning))}"))
        version = wanted.choose([entry["version"] for entry in listing["versions"] if _fits(entry, wanted)])
        release, url = web.document(f"{base}{version}/download/{wanted.platform.replace('_', '/')}", token)
        if not _speaks_ours(release):
            raise Unavailable(f"has v{version}, but not for protocol 5 or 6")
        label = f"provider {name} v{version}"
        vouched = _vouched_hashes(web, wanted, release, url, label)
        hashes = {name.hash_key(platform): digest for platform, digest in vouched.items()}
        key = name.hash_key(wanted.platform)

        def make(scratch: Path) -> tuple[Path, dict[str, str]]:
            archive = scratch / "provider.zip"
            what = f"{name.namespace}/{name.type} v{version} from {name.host}"
            web.download(urljoin(url, release["download_url"]), archive, what)
            if (found := archive_hash(archive)) != hashes[key]:
                raise Untrusted(
                    f"the archive of {label} does not match the registry's checksum",
                    excerpt=f"listed: {hashes[key]}\nfound:  {found}",
                    hint=_REFUSED,
                )
            return unpack(archive, scratch / "files", name, f"the archive of {label}"), hashes

        return self._shelf.obtain(wanted, version, key, hashes[key], make)

    def _service(self, web: "Web", host: str) -> str:
        if host not in self._services:
            try:
                services, url = web.document(f"https://{host}/.well-known/terraform.json", token_for(host))
                if "providers.v1" not in services:
                    raise Unavailable(f"{host} is not a provider registry")
                self._services[host] = urljoin(url, services["providers.v1"]).rstrip("/") + "/"
            except Unavailable as problem:
                self._services[host] = problem
        service = self._services[host]
        if isinstance(service, Unavailable):
            raise service
        return service


def _fits(entry: Any, wanted: Wanted) -> bool:
    platforms = {f"{platform['os']}_{platform['arch']}" for platform in entry.get("platforms") or ()}
    return _speaks_ours(entry) and (not platforms or wanted.platform in platforms)


def _speaks_ours(entry: Any) -> bool:
    majors = {protocol.partition(".")[0] for protocol in entry.get("protocols") or ()}
    return not majors or bool(majors & {"5", "6"})


def _vouched_hashes(web: "Web", wanted: Wanted, release: Any, url: str, label: str) -> dict[str, str]:
    """The archives' hashes by platform, from a list whose signature holds."""
    from .signature import is_signed_by

    sums = web.contents(urljoin(url, release["shasums_url"]))
    keys = [key["ascii_armor"] for key in (release.get("signing_keys") or {}).get("gpg_public_keys") or ()]
    if keys:
        if not is_signed_by(sums, web.contents(urljoin(url, release["shasums_signature_url"])), keys):
            raise Untrusted(
                f"the checksums of {label} bear no valid signature by its publisher", hint=_REFUSED
            )
    elif wanted.name.host != UNSIGNED_HOST:
        raise Untrusted(f"the registry gives no signing key for {label}", hint=_REFUSED)
    listed = {file: digest.lower() for digest, file in _SUM_LINE.findall(sums.decode(errors="replace"))}
    if listed.get(release["filename"]) != release["shasum"].lower():
        raise Untrusted(f"the registry's checksum for {label} is not among its publisher's", hint=_REFUSED)
    hashes = {}
    prefix = release["filename"].removesuffix(f"{wanted.platform}.zip")
    for file, digest in listed.items():
        if sibling := re.fullmatch(rf"{re.escape(prefix)}([a-z0-9]+_[a-z0-9]+)\.zip", file):
            hashes[sibling[1]] = f"sha256:{digest}"
    return hashes | {wanted.platform: f"sha256:{listed[release['filename']]}"}
