"""A module's `source`, as OpenTofu reads it."""

import posixpath
import re
from typing import TypeAlias
from urllib.parse import unquote

from ....domain.address import quote
from ....domain.errors import InvalidSpec
from ....domain.immutable import immutable
from ....domain.providers.sources import DEFAULT_HOST

_NAME = r"[0-9A-Za-z](?:[\w-]{0,62}[0-9A-Za-z])?"
_REGISTRY = re.compile(
    rf"(?:([a-z0-9-]+(?:\.[a-z0-9-]+)+(?::[0-9]+)?)/)?({_NAME}/{_NAME}/[0-9a-z]{{1,64}})", re.I | re.A
)
_HOSTED = re.compile(r"((?:github\.com|bitbucket\.org)/[\w.-]+/[\w.-]+?)(?:\.git)?(?:/(.*))?")
_GIT_URL = re.compile(r"(?:https?|ssh|file)://\S+|\w[\w.-]*@\w[\w.-]*:\S+")
_ARCHIVES = ("zip", "tar", "tar.gz", "tgz", "tar.bz2", "tbz2", "tar.xz", "txz")
_USER = re.compile(r"(?<=://)[^/@\s]*:[^/\s]*@|(?<=https://)[^/@\s]*@")
_KINDS = "A source is a path that starts with ./ or ../, a registry's address, a git URL or an HTTPS archive."


@immutable
class RegistrySource:
    host: str
    name: str  # NAMESPACE/NAME/SYSTEM


@immutable
class GitSource:
    url: str
    ref: str | None


@immutable
class ArchiveSource:
    url: str
    is_zip: bool


Package: TypeAlias = RegistrySource | GitSource | ArchiveSource


def parse_source(written: str) -> tuple[Package, str]:
    """The package, and the module's directory within it."""
    address, _, query = written.partition("?")
    scheme, separator, rest = address.partition("://")
    head, _, directory = (rest if separator else scheme).partition("//")
    address = f"{scheme}://{head}" if separator else head
    if hosted := _HOSTED.fullmatch(address):
        address, directory = f"git::https://{hosted[1]}.git", posixpath.join(hosted[2] or "", directory)
    directory = posixpath.normpath(directory or ".")
    if directory.split("/")[0] in ("..", ""):
        raise InvalidSpec(f"the source {quote(without_credentials(written))} leaves its package", hint=_KINDS)
    if not query and (found := _REGISTRY.fullmatch(address)):
        return RegistrySource((found[1] or DEFAULT_HOST).lower(), found[2]), directory
    pairs = query.split("&") if query else []
    options = {name: unquote(value) for name, _, value in (each.partition("=") for each in pairs)}
    if address.startswith(("git::", "git@")) and _GIT_URL.fullmatch(url := address.removeprefix("git::")):
        for name in sorted(options.keys() - {"ref", "depth"}):
            raise _unsupported(
                f"the option {quote(name)} in a git source", "Set it in git's own configuration."
            )
        return GitSource(url, options.get("ref") or None), directory
    if re.match(r"(?:https?::)?https?://", address):
        if "checksum" in options:
            raise _unsupported(
                "the option checksum in a source", "Remove it: the lock file pins the archive."
            )
        kind = options.get("archive") or next(
            (each for each in _ARCHIVES if address.endswith(f".{each}")), None
        )
        if kind in _ARCHIVES:
            kept = "&".join(each for each in pairs if not each.startswith("archive="))
            url = re.sub(r"^https?::", "", address) + (f"?{kept}" if kept else "")
            return ArchiveSource(url, kind == "zip"), directory
    raise _unsupported(f"the module source {quote(without_credentials(written))}", _KINDS)


def without_credentials(text: str) -> str:
    """Fit for the lock file and for messages: any option but these may be a token."""
    address, _, query = _USER.sub("", text).partition("?")
    kept = [each for each in query.split("&") if each.partition("=")[0] in ("ref", "archive", "version")]
    return "?".join(filter(None, (address, "&".join(kept))))


def without_users(text: str) -> str:
    return _USER.sub("", text)


def _unsupported(construct: str, hint: str) -> InvalidSpec:
    return InvalidSpec(f"deed does not support {construct}", hint=hint)
