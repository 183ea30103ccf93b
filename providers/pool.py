"""The installed providers of one run: their schemas, and instances of them."""

import contextlib
import hashlib
import math
import os
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..domain.errors import DeedError, ProviderError
from ..domain.providers.built_in import BUILT_IN
from ..domain.values.schema import ProviderSchema
from .built_in import BuiltInProvider
from .install import Installed
from .install.cache import write_whole
from .interface import Provider
from .plugin.logs import LogSink
from .plugin.process import Program
from .plugin.schema_file import FORMAT, SchemaFile
from .python.discovery import PYTHON

if TYPE_CHECKING:
    from .python.api import Wiring


class ProviderPool:
    """Implements `Providers`. It holds no process itself, so it needs no closing."""

    def __init__(self, installed: Mapping[str, Installed], *, root: Path) -> None:
        self._installed = installed
        self._root = root.absolute()
        self._schemas: dict[str, ProviderSchema] = {}
        self._loading = threading.Lock()
        self.logs = LogSink()

    def schema(self, source: str) -> ProviderSchema:
        if source not in self._schemas:
            with self._loading:
                if source not in self._schemas:
                    self._schemas[source] = self._load_schema(source)
        return self._schemas[source]

    def is_python(self, source: str) -> bool:
        return source != BUILT_IN and source in self._installed and self._installed[source].origin == PYTHON

    def python_provider(self, source: str, wiring: "Wiring | None" = None) -> Provider:
        from .python.api import Wiring
        from .python.loader import PythonSchema
        from .python.provider import PythonProvider

        schema = self.schema(source)
        assert isinstance(schema, PythonSchema)
        return PythonProvider(schema, wiring or Wiring())

    async def start(self, source: str) -> Provider:
        if source == BUILT_IN:
            return BuiltInProvider()
        if self.is_python(source):
            return self.python_provider(source)

        from .plugin.provider import PluginProvider  # commands that need only schemas never load this

        schema = self.schema(source)
        assert isinstance(schema, SchemaFile)
        provider = PluginProvider(self._logging(self._program(source)), schema, _timeout())
        await provider.start()
        return provider

    def _program(self, source: str) -> Program:
        if source not in self._installed:
            raise ProviderError(f"provider {source} is not installed", hint="Run `deed init`.")
        installed = self._installed[source]
        return Program(source, installed.version, installed.executable, self._root)

    def _logging(self, program: Program) -> Program:
        return replace(program, log=self.logs.open(program.source))

    def _load_schema(self, source: str) -> ProviderSchema:
        if source == BUILT_IN:
            return BuiltInProvider.schema
        if self.is_python(source):
            from .python.loader import PythonSchema

            return PythonSchema(self._installed[source])

        program = self._program(source)
        cached = None
        with contextlib.suppress(OSError, ValueError):
            cached = self._installed[source].cache / "schemas" / _build_name(program.executable)
            return SchemaFile(source, program.version, cached.read_bytes())

        from .plugin.describe import describe

        program = self._logging(program)
        try:
            contents = describe(program)
        finally:
            if program.log:
                program.log.pass_on(everything=True)
        if cached:
            with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
                write_whole(cached, contents)
        return SchemaFile(source, program.version, contents)


def _build_name(executable: Path) -> str:
    """Differs whenever the program does, without reading it."""
    status = executable.stat()
    build = os.fsencode(f"{executable.resolve()}\0{status.st_size}\0{status.st_mtime_ns}")
    return f"{executable.name}-{hashlib.sha256(build).hexdigest()[:24]}.{FORMAT}"


def _timeout() -> float | None:
    text = os.environ.get("DEED_PROVIDER_TIMEOUT")
    if not text:
        return None
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return min(float(text), 1e8)
    raise DeedError(
        "DEED_PROVIDER_TIMEOUT is not a number of seconds", hint="Set it to 600, say, or unset it."
    )
