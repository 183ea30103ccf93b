"""The providers that one command uses, installed when they are first needed."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ... import spec
from ...domain.config.nodes import Requirement, Snapshot
from ...domain.errors import InvalidCommand
from ...domain.providers.pins import Pin
from ...domain.records.record import Binding, Record
from ...providers.install import DEFAULT_SOURCES, Installed, Installer
from ...providers.interface import Providers
from ...providers.kept_schemas import WatchedProviders
from ...providers.pool import ProviderPool
from ...providers.python.discovery import find_python_provider
from .lockfile import read_pins, tofus_pins, write_pins
from .session import Session


class ProviderResolver(Mapping[str, Installed]):
    """By source. Iterating gives only those that have been asked for."""

    def __init__(self, session: Session, *, upgrade: bool = False) -> None:
        named = os.environ.get("DEED_PROVIDER_SOURCES")
        sources = [each.strip() for each in named.split(",") if each.strip()] if named else None
        sources = sources or session.settings.provider_sources or DEFAULT_SOURCES
        self._root, self._upgrade = session.root, upgrade
        self._installer = Installer(sources, root=session.root, progress=session.progress)
        self._pins = read_pins(session.root)
        self._tofus_pins: dict[str, Pin] = {}
        self._requirements: dict[str, Requirement] = {}
        self._installed: dict[str, Installed] = {}
        self.guard: Callable[[Iterable[str]], None] = lambda credentials: None  # keeps them from a recording
        pool = ProviderPool(self, root=session.root)
        self.providers = WatchedProviders(self._exchanging(pool, session))
        self.logs = pool.logs

    def require_for(self, snapshot: Snapshot) -> None:
        """All that the working spec names."""
        if snapshot.language == "hcl":
            self._tofus_pins = tofus_pins(self._root)
        self.require(spec.requirements(snapshot))

    def require(self, requirements: Iterable[Requirement]) -> None:
        for requirement in requirements:
            self._requirements[requirement.source] = requirement
            self[requirement.source]

    def allow(self, requirements: Iterable[Requirement]) -> None:
        """For an older spec: today's pin stands, whatever version that spec asked for."""
        for each in requirements:
            constraint = None if each.source in self._pins else each.constraint
            self._requirements.setdefault(each.source, replace(each, constraint=constraint, position=None))

    def allow_recorded(self, records: Iterable[Record]) -> None:
        """A provider that nothing names or pins any more is used at the version that its records have."""
        for record in records:
            for obj in record.objects:
                self.allow_binding(obj.binding)

    def allow_binding(self, binding: Binding) -> None:
        if binding.instance.source not in self._requirements:
            constraint = None if binding.path else f"= {binding.version}"
            self.allow([Requirement(binding.instance.source, constraint, binding.path)])

    def program_paths(self) -> dict[str, str]:
        return {source: each.path for source, each in self._requirements.items() if each.path}

    def versions(self) -> dict[str, str]:
        return {source: each.version for source, each in sorted(self._installed.items())}

    def pin(self, *, keep: Iterable[str] | None = None) -> None:
        """Writes the lock file if it would change. With `keep`, pins of other unused sources are dropped."""
        kept = self._pins.keys() if keep is None else self._pins.keys() & set(keep)
        pins: dict[str, Pin] = {source: self._pins[source] for source in kept}
        pins |= {source: each.pin for source, each in self._installed.items() if each.pin}
        if pins != self._pins:
            write_pins(self._root, pins)
            self._pins = pins

    @property
    def uses_exchanges(self) -> bool:
        return bool(os.environ.get("DEED_RECORD") or os.environ.get("DEED_FIXTURES"))

    def _exchanging(self, pool: ProviderPool, session: Session) -> Providers:
        record, serve = os.environ.get("DEED_RECORD"), os.environ.get("DEED_FIXTURES")
        if not (record or serve):
            return pool
        if record and serve:
            raise InvalidCommand("DEED_RECORD and DEED_FIXTURES are both set", hint="Unset one of them.")

        from ...providers.exchanges import ExchangeRecorder, Fixtures
        from ...providers.fixtures import ExchangingProviders

        if serve:
            session.note(f"Providers answer from {serve} (DEED_FIXTURES): nothing real is read or changed.")
            return ExchangingProviders(pool, Fixtures(Path(serve)))
        recording = ExchangeRecorder(Path(record or "").absolute())
        self.guard = recording.guard
        session.at_end(recording.write)
        return ExchangingProviders(pool, recording)

    def __getitem__(self, source: str) -> Installed:
        if source not in self._installed:
            requirement = self._requirements.get(source, Requirement(source))
            python = find_python_provider(requirement, self._root, is_pinned=source in self._pins)
            self._installed[source] = python or self._installer.ensure(
                requirement, self._pins.get(source) or self._tofus_pins.get(source), upgrade=self._upgrade
            )
        return self._installed[source]

    def __iter__(self) -> Iterator[str]:
        return iter(self._installed)

    def __len__(self) -> int:
        return len(self._installed)
