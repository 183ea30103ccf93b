"""Choosing the build of a provider that a spec and its lock file ask for."""

import os
from collections.abc import Sequence
from dataclasses import field, replace
from pathlib import Path

from ...domain.address import quote
from ...domain.config.nodes import Requirement
from ...domain.errors import DeedError, ProviderError, did_you_mean
from ...domain.immutable import immutable
from ...domain.progress import Progress, ProgressCallback
from ...domain.providers.pins import Pin
from ...domain.providers.sources import PUBLIC_HOSTS, short_source
from ...domain.providers.versions import parse_constraint, parse_version
from .cache import default_cache
from .origin import (
    Build,
    Origin,
    ProviderName,
    Unavailable,
    Untrusted,
    Wanted,
    current_platform,
    find_executable,
)

DEFAULT_SOURCES = ("registry", "conda-forge")


@immutable
class Installed:
    source: str
    version: str  # "dev" for `$path`
    executable: Path
    origin: str  # the entry of the sources that supplied it, or "path"
    pin: Pin | None  # the lock file's entry as it should now be; None for `$path`
    cache: Path = field(default_factory=default_cache)  # where its schema is kept
    reference: str | None = None  # MODULE:CLASS, for a Python provider that has no file of its own


class Installer:
    def __init__(
        self,
        sources: Sequence[str],
        *,
        root: Path,
        cache: Path | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        self._root = root.absolute()
        self._cache = cache.absolute() if cache else default_cache()
        self._progress = progress or (lambda _message: None)
        self._origins = [self._origin(source.strip()) for source in sources if source.strip()]

    def ensure(self, requirement: Requirement, pin: Pin | None, *, upgrade: bool = False) -> Installed:
        """The provider, ready to run. The network is used only if nothing at hand will do, or to upgrade."""
        name = ProviderName.parse(requirement.source, requirement.position)
        if requirement.path is not None:
            return self._from_path(requirement, name, requirement.path)
        host = requirement.registry or (None if upgrade else _pinned_registry(pin)) or name.host
        wanted = _wanted(requirement, replace(name, host=host), pin, upgrade)
        try:
            origin, build = (None if upgrade else self._at_hand(wanted)) or self._fetch(requirement, wanted)
        except Untrusted as error:
            raise Untrusted(
                error.what, where=[requirement.position], excerpt=error.excerpt, hint=error.hint
            ) from None
        except OSError as error:
            raise ProviderError(
                f"provider {name} could not be installed: {error.strerror} ({error.filename or self._cache})",
                where=[requirement.position],
                hint="Make room or grant access there, or set DEED_CACHE to another directory.",
            ) from None
        hashes = dict(wanted.hashes) if build.version == wanted.hashed_version else {}
        if build.key not in hashes:
            hashes = dict(sorted({**build.hashes, **hashes}.items()))
        new_pin = Pin(build.version, requirement.constraint, hashes)
        return Installed(
            requirement.source, build.version, build.executable, origin.name, new_pin, self._cache
        )

    def _at_hand(self, wanted: Wanted) -> tuple[Origin, Build] | None:
        # Where the lock file vouches for some build, one that happens to be cached does not come first.
        vouched = any(key.partition("/")[0] == wanted.platform for key in wanted.hashes)
        for origin in self._origins:
            build = origin.at_hand(wanted)
            if build and (not vouched or build.key in wanted.hashes or origin is self._origins[0]):
                if not wanted.pinned_version and origin is not self._origins[0]:
                    reason = f"{self._origins[0].name} was not asked; `deed init --upgrade` asks it"
                    self._explain(wanted, origin, build, f"which is at hand, so {reason}")
                return origin, build
        return None

    def _fetch(self, requirement: Requirement, wanted: Wanted) -> tuple[Origin, Build]:
        answers = []
        for origin in self._origins:
            try:
                build = (origin.at_hand(wanted) if wanted.pinned_version else None) or origin.fetch(wanted)
            except Unavailable as answer:
                answers.append(f"{origin.name}: {answer}")
                continue
            for passed_over in answers:
                self._explain(wanted, origin, build, f"and not from {passed_over}")
            return origin, build
        version = f" v{wanted.pinned_version}" if wanted.pinned_version else ""
        version = version or (f" {quote(requirement.constraint)}" if requirement.constraint else "")
        raise ProviderError(
            f"provider {wanted.name}{version} was not found",
            where=[requirement.position],
            excerpt="\n".join(answers) or "no sources are set",
            hint=self._not_found_hint(wanted),
        )

    def _explain(self, wanted: Wanted, origin: Origin, build: Build, why: str) -> None:
        taken = f"{short_source(str(wanted.name))} v{build.version} from {origin.name}"
        self._progress(Progress("note", f"Using {taken}, {why}"))

    def _not_found_hint(self, wanted: Wanted) -> str:
        for origin in self._origins:
            misspelt = origin.name not in DEFAULT_SOURCES and not (self._root / origin.name).exists()
            if misspelt and (near := did_you_mean(origin.name, DEFAULT_SOURCES)):
                return f"{quote(origin.name)} was taken for a directory. {near}"
        elsewhere = "or name other sources in DEED_PROVIDER_SOURCES."
        if wanted.pinned_version:
            return f"The lock file pins that version. Run `deed init --upgrade` to choose again, {elsewhere}"
        hint = f"Check its name and $version, {elsewhere}"
        for other in (
            wanted.name.aliases[1:] if any(each.name == "registry" for each in self._origins) else ()
        ):
            hint += f" If it is only on the other public registry, name it as {other}."
        return hint

    def _from_path(self, requirement: Requirement, name: ProviderName, written: str) -> Installed:
        path = self._root / written
        executable = find_executable(path, name) if path.is_dir() else path
        if executable is None or not executable.is_file():
            problem = "does not exist" if executable else f"holds no program named {name.program}"
            raise ProviderError(
                f"provider {name}: $path {quote(written)} {problem}",
                where=[requirement.position],
                hint="Give the provider's program or its directory, relative to the project's root.",
            )
        return Installed(requirement.source, "dev", executable, "path", None, self._cache)

    def _origin(self, source: str) -> Origin:
        # Each is imported on demand, to keep every command's start short.
        if source == "registry":
            from .registry import Registry

            return Registry(self._cache, self._progress)
        if source == "conda-forge":
            from .conda import CondaForge

            return CondaForge(self._cache, self._progress)
        if "://" in source:
            from .mirror import NetworkMirror

            return NetworkMirror(source, self._cache, self._progress)
        from .directory import MirrorDirectory

        return MirrorDirectory(source, self._root / os.path.expanduser(source), self._cache)


def _pinned_registry(pin: Pin | None) -> str | None:
    """A public host that all the locked archives are from. It outlasts the import that named it."""
    origins = {key.partition("/")[2].removesuffix("/unpacked") for key in pin.hashes} if pin else set()
    return None if "" in origins else next((host for host in PUBLIC_HOSTS if host in origins), None)


def _wanted(requirement: Requirement, name: ProviderName, pin: Pin | None, upgrade: bool) -> Wanted:
    constraint = parse_constraint(requirement.constraint, requirement.position)
    if pin is None:
        return Wanted(name, current_platform(), constraint)
    if not upgrade:
        hint = "Run `deed init --upgrade` to choose a version again."
        if parse_version(pin.version) is None:
            raise DeedError(
                f"the lock file pins provider {name} at {quote(pin.version)}, which is no version", hint=hint
            )
        if constraint.terms and not constraint.allows(pin.version):
            raise ProviderError(
                f"the lock file pins provider {name} at v{pin.version},"
                f" which does not meet {quote(requirement.constraint or '')}",
                where=[requirement.position],
                hint=hint,
            )
    return Wanted(
        name, current_platform(), constraint, None if upgrade else pin.version, pin.version, pin.hashes
    )
