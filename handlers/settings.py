"""`deed.toml`: where the log is, and whom and what to trust. It never depends on the spec loading."""

import codecs
import tomllib
from pathlib import Path

from pydantic import ValidationError

from ..domain.errors import DeedError, did_you_mean
from ..domain.model import Model
from ..domain.trust import TrustedSigner

FILE_NAME = "deed.toml"


class Settings(Model):
    estate: str | None = None
    store: str | None = None
    provider_sources: tuple[str, ...] | None = None
    trusted_signers: tuple[TrustedSigner, ...] = ()


def read_settings(root: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(read_text(root / FILE_NAME) or ""))
    except tomllib.TOMLDecodeError as error:
        raise DeedError(f"{FILE_NAME} is not valid TOML: {error}", hint="Mend it at that place.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place, what, hint = ".".join(map(str, problem["loc"])), problem["msg"], None
        if problem["type"] == "extra_forbidden":
            known = [*Settings.model_fields, *TrustedSigner.model_fields]
            what, hint = "no such setting", did_you_mean(str(problem["loc"][-1]), known)
        what = what.replace("a valid tuple", "a list")
        raise DeedError(
            f"{FILE_NAME}: {place}: {what}", hint=hint or "See docs/commands.md for its settings."
        ) from None


def write_estate_id(root: Path, estate: str) -> None:
    """Leaves the rest of the file, comments included, as it is."""
    import tomlkit

    from ..store.files import write_durably

    path = root / FILE_NAME
    text = read_text(path)
    document = tomlkit.parse(text or "# Commit this file: it ties the project to its log.\n")
    document["estate"] = estate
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
