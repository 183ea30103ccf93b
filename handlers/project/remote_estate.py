"""The other estate that a `#RemoteOutputs` names: by its checkout, or by its store and id."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import ValidationError

from ...domain.errors import DeedError, KeyUnavailable, NotFound
from ...domain.model import Model
from ...domain.values.value import Attributes
from ...store.files import real_path
from ...store.log import Log
from ...store.sqlite import SQLiteBackend
from ...store.store import Store
from .location import Location
from .session import Session
from .settings import FILE_NAME, Settings, read_settings

_PASSWORD = re.compile(r"//[^/@]*:[^/@]*@|\bpassword\s*=")
_FORMS = (
    'Write `state: {path: "../net", env: "shared"}`, or `state: {store: "postgresql://…", estate: "ID"}`.'
)


class RemoteEstate(Model):
    """A `#RemoteOutputs`' `state`. Paths start at the reading project's root."""

    backend: str = "local"
    path: str | None = None
    env: str | None = None
    store: str | None = None
    store_env: str | None = None
    estate: str | None = None
    key_file: str | None = None
    passphrase_env: str | None = None

    @property
    def name(self) -> str:
        return f"{self.path}{f' ({self.env})' if self.env else ''}" if self.path else f"estate {self.estate}"


def remote_outputs(session: Session, state: Attributes) -> Attributes:
    """Those that are not secret."""
    remote = RemoteEstate.model_validate(state)
    _check(remote)
    with (_by_store if remote.path is None else _by_checkout)(session, remote) as store:
        if store is None or not store.state.last_revision():
            raise NotFound(
                f"{remote.name} has never been applied, so it has no outputs", hint="Apply it first."
            )
        if remote.passphrase_env:
            store.own_keyring.passphrase = _variable(remote.passphrase_env)
        try:
            outputs = store.outputs(store.state.outputs())
        except KeyUnavailable as error:
            raise KeyUnavailable(
                f"the outputs of {remote.name} cannot be opened: {error.what}",
                hint="In `state`, name its `key_file`, or its passphrase's variable as `passphrase_env`.",
            ) from None
    return {name: output.value for name, output in outputs.items() if not output.secret}


def _check(remote: RemoteEstate) -> None:
    places = [each for each in (remote.path, remote.store, remote.store_env) if each is not None]
    if len(places) != 1:
        raise DeedError(
            "#RemoteOutputs needs `state: path:`, or else one of `store` and `store_env`", hint=_FORMS
        )
    if (remote.path is None) != (remote.estate is not None):
        raise DeedError("in #RemoteOutputs, `estate` and a store go together", hint=_FORMS)
    if remote.path is None and remote.env is not None:
        raise DeedError(
            "in #RemoteOutputs, `env` goes with `path`: each environment has an estate id", hint=_FORMS
        )
    if _PASSWORD.search(remote.store or ""):
        raise DeedError(
            "the `store` of a #RemoteOutputs holds a password, which the log would keep",
            hint="Put the address in a variable that `store_env` names, or the password in PGPASSWORD.",
        )


@contextmanager
def _by_checkout(session: Session, remote: RemoteEstate) -> Iterator[Store | None]:
    root = real_path(session.root / (remote.path or ""))
    if root.name in (".deed", "pravo.state"):
        root = root.parent
    names = read_settings(root).env
    env = remote.env if remote.env is not None else session.env if names else None
    if env not in (names or [None]):
        raise NotFound(
            f"{remote.path} has no environment {env}"
            if env is not None
            else f"{remote.path} has environments",
            hint=f"Name one in `state: env:`: {', '.join(names)}." if names else "Drop `state: env:`.",
        )
    with Session(root, env=env, variables=_key_variable(session, remote)) as other:
        yield other.open_for_reading(untouched=True)


@contextmanager
def _by_store(session: Session, remote: RemoteEstate) -> Iterator[Store]:
    try:
        settings = Settings(estate=remote.estate, store=remote.store or _variable(remote.store_env or ""))
    except ValidationError:
        raise DeedError(
            "the `estate` of a #RemoteOutputs is not an estate's id",
            hint=f"Copy it from that project's {FILE_NAME}.",
        ) from None
    variables = _key_variable(session, remote)
    location = Location(session.root, settings, None, variables, session.patience)
    with closing(location.backend(remote.estate, untouched=True)) as backend:
        log = Log(backend) if backend.exists() else None
        if log is None or log.estate != remote.estate:
            raise NotFound(
                f"{backend.location} has no log of estate {remote.estate}",
                hint=f"Check `store` and `estate` against that project's {FILE_NAME}.",
            )
        beside = Path(backend.location).with_name("key") if isinstance(backend, SQLiteBackend) else None
        keyring = location.keyring(backend, session.passphrase, default=beside)
        with closing(Store(log, keyring, None, signer=lambda: session.caller.signer)) as store:
            yield store


def _key_variable(session: Session, remote: RemoteEstate) -> dict[str, str]:
    named = remote.key_file and session.root / os.path.expanduser(remote.key_file)
    return {"DEED_KEY_FILE": str(named)} if named else {}


def _variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise DeedError(
            f"{name}, which a #RemoteOutputs names, is not set", hint="Set it in the environment."
        )
    return value
