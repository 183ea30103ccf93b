"""`deed.toml`: where the log is, and whom and what to trust. It never depends on the spec loading."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import StrictBool, StrictInt, StrictStr, StringConstraints, ValidationError

from ...domain.config.terraform_inputs import Language
from ...domain.errors import DeedError, did_you_mean
from ...domain.events.trust import TrustedSigner
from ...domain.limits import DATA_DEPTH, SETTINGS_FILE, TOO_DEEP, is_too_deep
from ...domain.model import Model
from ...store.file_locks import locked
from ...store.files import real_path, write_durably
from ...store.patience import Patience
from .text_files import read_text

FILE_NAME = "deed.toml"

# tomllib takes time and memory by the square of a dotted key's parts, so they are counted first.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"^[ \t]*+\[*+(?:{_KEY_PART}\.){{{DATA_DEPTH}}}", re.MULTILINE)


_EstateId = Annotated[str, StringConstraints(pattern=r"^[0-9a-z]{1,32}$")]
_EnvironmentName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
_DefaultAgainst = Literal["refreshed", "changed"]


class ScopeSettings(Model):
    """What `--against live` lists."""

    types: tuple[str, ...] | None = None
    filters: dict[str, dict[str, Any]] = {}


class EnvironmentSettings(Model):
    """A log, and the inputs that go with it."""

    estate: _EstateId | None = None
    team: str | None = None  # the first admin's signing key
    store: str | None = None
    tags: dict[str, StrictStr | StrictBool | StrictInt] = {}
    var_files: tuple[str, ...] = ()
    workspace: str | None = None
    against: _DefaultAgainst | None = None
    scope: ScopeSettings | None = None


class Settings(Model):
    estate: _EstateId | None = None
    team: str | None = None  # the first admin's signing key
    store: str | None = None
    language: Language | None = None
    workspace: str | None = None
    against: _DefaultAgainst | None = None
    env: dict[_EnvironmentName, EnvironmentSettings] = {}
    scope: ScopeSettings | None = None
    provider_sources: tuple[str, ...] | None = None
    trusted_signers: tuple[TrustedSigner, ...] = ()


def read_settings(root: Path) -> Settings:
    try:
        settings = Settings.model_validate(_document(read_text(root / FILE_NAME, SETTINGS_FILE) or ""))
    except ValidationError as error:
        problem = error.errors()[0]
        place, what, hint = ".".join(map(str, problem["loc"])), problem["msg"], None
        if problem["type"] == "extra_forbidden":
            known = [*Settings.model_fields, *EnvironmentSettings.model_fields, *TrustedSigner.model_fields]
            known += ScopeSettings.model_fields
            what, hint = "no such setting", did_you_mean(str(problem["loc"][-1]), known)
        what = what.replace("a valid tuple", "a list")
        raise DeedError(
            f"{FILE_NAME}: {place}: {what}", hint=hint or "See docs/commands.md for its settings."
        ) from None
    if settings.env and settings.estate:
        raise DeedError(
            f"{FILE_NAME} has environments, and an `estate` that belongs to none",
            hint='Move it under its [env.NAME], with store = ".deed/log.db" if its log is there.',
        )
    return settings


def write_estate_id(root: Path, env: str | None, estate: str, patience: Patience | None = None) -> None:
    _write_settings(root, env, {"estate": estate, "team": None}, patience)


def write_team_pin(root: Path, env: str | None, founder: str, patience: Patience | None = None) -> None:
    _write_settings(root, env, {"team": founder}, patience)


def write_language(root: Path, language: Language, patience: Patience | None = None) -> None:
    _write_settings(root, None, {"language": language}, patience)


def _write_settings(
    root: Path, env: str | None, values: dict[str, str | None], patience: Patience | None
) -> None:
    """Leaves the rest of the file, comments included, as it is."""
    import tomlkit

    path = root / FILE_NAME
    with locked(root / ".deed/settings.lock", patience):  # another environment may be writing its own
        text = read_text(path, SETTINGS_FILE)
        document: Any = tomlkit.parse(text or "# Commit this file: it ties the project to its log.\n")
        table = document["env"][env] if env else document
        for name, value in values.items():
            if value is not None:
                table[name] = value
            elif name in table:
                del table[name]
        mode = 0o644 if text is None else path.stat().st_mode & 0o777
        write_durably(real_path(path), tomlkit.dumps(document).encode(), mode=mode)


def _document(text: str) -> dict[str, Any]:
    too_deep = DeedError(f"{FILE_NAME} {TOO_DEEP}", hint="See docs/commands.md for its settings.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        hint = "Mend it at that place."
        if "\\" in text and re.search("escape|hex value", str(error), re.IGNORECASE):
            hint = "Put a text that has backslashes in 'single quotes'."
        elif odd := re.search("[\xa0\u200b\u2018\u2019\u201c\u201d\ufeff]", text):
            line = text.count("\n", 0, odd.start()) + 1
            hint = f"Line {line} has the character {odd[0]!a}: type a plain space or quote in its place."
        raise DeedError(f"{FILE_NAME} is not valid TOML: {error}", hint=hint) from None
    if is_too_deep(document):
        raise too_deep
    return document
