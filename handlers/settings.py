"""`deed.toml`: where the log is, and whom and what to trust. It never depends on the spec loading."""

import codecs
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import StrictBool, StrictInt, StrictStr, StringConstraints, ValidationError

from ..domain.errors import DeedError, did_you_mean
from ..domain.model import Model
from ..domain.trust import TrustedSigner

FILE_NAME = "deed.toml"


_EstateId = Annotated[str, StringConstraints(pattern=r"^[0-9a-z]{1,32}$")]
_EnvironmentName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


class ScopeSettings(Model):
    """What `--against live` lists."""

    types: tuple[str, ...] | None = None
    filters: dict[str, dict[str, Any]] = {}


class Binding(Model):
    """A log, and the tags that go with it."""

    estate: _EstateId | None = None
    store: str | None = None
    tags: dict[str, StrictStr | StrictBool | StrictInt] = {}
    scope: ScopeSettings | None = None


class Settings(Model):
    estate: _EstateId | None = None
    store: str | None = None
    env: dict[_EnvironmentName, Binding] = {}
    scope: ScopeSettings | None = None
    provider_sources: tuple[str, ...] | None = None
    trusted_signers: tuple[TrustedSigner, ...] = ()


def read_settings(root: Path) -> Settings:
    try:
        settings = Settings.model_validate(tomllib.loads(read_text(root / FILE_NAME) or ""))
    except tomllib.TOMLDecodeError as error:
        raise DeedError(f"{FILE_NAME} is not valid TOML: {error}", hint="Mend it at that place.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place, what, hint = ".".join(map(str, problem["loc"])), problem["msg"], None
        if problem["type"] == "extra_forbidden":
            known = [*Settings.model_fields, *Binding.model_fields, *TrustedSigner.model_fields]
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


def write_estate_id(root: Path, env: str | None, estate: str) -> None:
    """Leaves the rest of the file, comments included, as it is."""
    import tomlkit

    from ..store.files import write_durably

    path = root / FILE_NAME
    text = read_text(path)
    document: Any = tomlkit.parse(text or "# Commit this file: it ties the project to its log.\n")
    (document["env"][env] if env else document)["estate"] = estate
    mode = 0o644 if text is None else path.stat().st_mode & 0o777
    write_durably(path.resolve(), tomlkit.dumps(document).encode(), mode=mode)


def read_text(path: Path) -> str | None:
    """A file as an editor on any system may have saved it, or None if it is absent."""
    try:
        content = path.read_bytes()
        is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return content.decode("utf-16" if is_utf16 else "utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DeedError(
            f"{path} cannot be read: {error.strerror}", hint="Check the path and its permissions."
        ) from None
    except UnicodeDecodeError as error:
        raise DeedError(f"{path} is not UTF-8 (byte {error.start})", hint="Save it as UTF-8.") from None
