"""Where one estate's log, projections and keys are. None of it depends on the spec loading."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from ...domain.errors import DeedError, StoreError, did_you_mean
from ...store.backend import Backend
from ...store.files import real_path
from ...store.keyring import KeyFile, Keyring
from ...store.patience import Patience
from ...store.sqlite import SQLiteBackend
from .settings import FILE_NAME, EnvironmentSettings, Settings

_INHERITED = ("store", "workspace", "against")  # by an environment that does not set its own

_POSTGRES = re.compile(r"postgres(ql)?://|(.*\s)?(host|hostaddr|dbname|user|password|service)\s*=", re.DOTALL)


class Location:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        env: str | None,
        variables: Mapping[str, str],
        patience: Patience,
    ) -> None:
        self._patience = patience
        self.env = env
        self.settings = _own_settings(settings, env)
        self.private = root / ".deed" / "env" / env if env else root / ".deed"
        self._root = root
        self._variables = variables

    def backend(self, estate: str | None, *, untouched: bool = False) -> Backend:
        """A database holds each estate in a table of its own, so there the id is part of the address."""
        named = self._variables.get("DEED_STORE") or self.settings.store
        if named is None:
            return SQLiteBackend(self.private / "log.db", self._patience, untouched=untouched)
        if _POSTGRES.match(named.strip()):
            try:
                from ...store.postgres import PostgresBackend
            except ImportError:
                raise StoreError(
                    "a PostgreSQL store needs deed's postgres extra",
                    hint="In deed's checkout, run: pip install '.[postgres]'",
                ) from None
            return PostgresBackend(
                named.strip(), estate or "none", config_directory() / "holders", self._patience
            )
        path = named.removeprefix("sqlite://")
        if "://" in path or re.search(r":.*@", path):
            # It is not repeated, since it may hold a password.
            raise StoreError(
                "the store is neither a postgresql:// address nor a file's path",
                hint="Mend DEED_STORE or deed.toml.",
            )
        return SQLiteBackend(
            real_path(self._root / os.path.expanduser(path)), self._patience, untouched=untouched
        )

    def keyring(
        self, backend: Backend, passphrase: Callable[[], str | None], *, default: Path | None = None
    ) -> Keyring:
        named = self._variables.get("DEED_KEY_FILE")
        file = (
            KeyFile.at(Path(os.path.expanduser(named)).absolute(), self._patience)
            if named
            else backend.key_file(KeyFile.at(default or self._key_path(backend), self._patience))
        )
        return Keyring(file, passphrase)

    def _key_path(self, backend: Backend) -> Path:
        # An estate that was there before the environments keeps its log, and so its key, where they were.
        is_the_first = backend.location == str(real_path(self._root / ".deed/log.db"))
        return (self._root / ".deed" if is_the_first else self.private) / "key"


def config_directory() -> Path:
    if named := os.environ.get("DEED_CONFIG_DIR"):
        return Path(os.path.expanduser(named))
    import platformdirs

    return platformdirs.user_config_path("deed")


def _own_settings(settings: Settings, env: str | None) -> EnvironmentSettings:
    if env is None and not settings.env:
        return EnvironmentSettings(
            **{name: getattr(settings, name) for name in ("estate", "team", *_INHERITED)}
        )
    names = ", ".join(settings.env)
    if env is None:
        raise DeedError(
            f"{FILE_NAME} has environments, so one must be named",
            hint=f"Pass --env, or set DEED_ENV: {names}.",
        )
    if env not in settings.env:
        hint = did_you_mean(env, settings.env) or (f"It has {names}." if names else f"Add [env.{env}] to it.")
        raise DeedError(f"{FILE_NAME} has no environment {env}", hint=hint)
    own = settings.env[env]
    return own.model_copy(update={name: getattr(own, name) or getattr(settings, name) for name in _INHERITED})
