"""What every place that providers come from has in common."""

import platform
import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Protocol

from ...domain.address import quote
from ...domain.errors import InvalidSpec, ProviderError, SourcePosition
from ...domain.immutable import immutable
from ...domain.providers.sources import DEFAULT_HOST, PUBLIC_HOSTS
from ...domain.providers.versions import Constraint, in_order

_NAME = r"[a-z0-9](?:[a-z0-9_.-]{0,100}[a-z0-9])?"
_SOURCE = re.compile(rf"({_NAME}(?::[0-9]{{1,5}})?)/({_NAME})/({_NAME})")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i686": "386", "armv7l": "arm"}


class Unavailable(Exception):
    """This origin cannot supply the provider, so the next may be asked. The text says why."""


class Untrusted(ProviderError):
    """What an origin supplied is not what it should be. No other origin is asked."""


@immutable
class ProviderName:
    host: str
    namespace: str
    type: str

    @classmethod
    def parse(cls, source: str, position: SourcePosition | None = None) -> "ProviderName":
        match = _SOURCE.fullmatch(source.lower())
        if match is None:
            raise InvalidSpec(
                f"{quote(source)} is not a provider's address",
                where=[position],
                hint=f"It has the form HOST/NAMESPACE/TYPE, such as {DEFAULT_HOST}/hashicorp/random.",
            )
        return cls(*match.groups())

    @property
    def aliases(self) -> list["ProviderName"]:
        """The names under which a mirror may keep it, likeliest first."""
        hosts = dict.fromkeys([self.host, *(PUBLIC_HOSTS if self.host in PUBLIC_HOSTS else ())])
        return [replace(self, host=host) for host in hosts]

    def hash_key(self, platform: str) -> str:
        """The lock file's name for this host's archive. The public hosts share an entry, but not builds."""
        return f"{platform}/{self.host}" if self.host in PUBLIC_HOSTS[1:] else platform

    @property
    def program(self) -> str:
        return f"terraform-provider-{self.type}"

    def __str__(self) -> str:
        return f"{self.host}/{self.namespace}/{self.type}"


@immutable
class Wanted:
    name: ProviderName
    platform: str
    constraint: Constraint
    pinned_version: str | None = None  # the only one that will do
    # What the lock file says of one version's bytes. An upgrade may leave that version, but not its hashes.
    hashed_version: str | None = None
    hashes: Mapping[str, str] = field(default_factory=dict)

    def accepts(self, version: str) -> bool:
        return version == self.pinned_version if self.pinned_version else self.constraint.allows(version)

    def choose(self, versions: Collection[str]) -> str:
        """The best of an origin's versions. Raises `Unavailable` if none will do."""
        offered = in_order(versions)
        if chosen := [version for version in offered if self.accepts(version)]:
            return chosen[-1]
        if not offered:
            raise Unavailable(f"has no such provider for {self.platform}")
        more = f" and {len(offered) - 5} older" if len(offered) > 5 else ""
        raise Unavailable(f"has only {', '.join(reversed(offered[-5:]))}{more}")

    def pinned_hash(self, version: str, key: str) -> str | None:
        return self.hashes.get(key) if version == self.hashed_version else None

    def mirrored_key(self, kept_as: ProviderName, suffix: str = "") -> str:
        """A mirror cannot get round a locked hash by keeping a build under the other public host."""
        keys = [name.hash_key(self.platform) + suffix for name in kept_as.aliases]
        return next((key for key in keys if key in self.hashes), keys[0])

    def check(self, version: str, key: str, found: str, origin: str) -> None:
        pinned = self.pinned_hash(version, key)
        if pinned not in (None, found):
            raise Untrusted(
                f"provider {self.name} v{version} from {origin} does not match the checksum in the lock file",
                excerpt=f"locked: {quote(pinned or '')[1:-1]}\nfound:  {found}",
                hint="Nothing was installed. If you trust the change, remove the provider's entry from the"
                " lock file and run `deed init`.",
            )


@immutable
class Build:
    """A provider's files, checked and ready to run."""

    version: str
    executable: Path
    key: str  # which of the hashes is this build's
    hashes: Mapping[str, str]  # with those of other platforms, where a signature vouches for them


class Origin(Protocol):
    @property
    def name(self) -> str:
        """As the user wrote it, less any password."""
        ...

    def at_hand(self, wanted: Wanted) -> Build | None:
        """The best build that can be had without the network."""
        ...

    def fetch(self, wanted: Wanted) -> Build:
        """The best build that there is. Raises `Unavailable` or `Untrusted`."""
        ...


def current_platform() -> str:
    machine = platform.machine().lower()
    return f"{sys.platform.rstrip('0123456789')}_{_ARCHITECTURES.get(machine, machine)}"


def find_executable(directory: Path, name: ProviderName) -> Path | None:
    """The provider's program among its files: its name, perhaps with a version after it."""
    named = re.compile(rf"{re.escape(name.program)}(?:[_.].*)?", re.IGNORECASE)
    found = [file for file in directory.glob("*") if named.fullmatch(file.name) and file.is_file()]
    return max(found, key=lambda file: file.stat().st_size, default=None)  # not its manifest or signature
