"""Reading the text files that a user names, and the format numbers of those that deed wrote."""

from pathlib import Path

from ...domain.errors import DeedError
from ...domain.limits import SizeLimit
from ...domain.text_input import bytes_within, decoded


def read_bytes(path: Path, limit: SizeLimit) -> bytes | None:
    """None if the file is absent."""
    try:
        with path.open("rb") as file:
            return bytes_within(limit, file, str(path))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DeedError(
            f"{path} cannot be read: {error.strerror}", hint="Check the path and its permissions."
        ) from None


def read_text(path: Path, limit: SizeLimit) -> str | None:
    """None if the file is absent."""
    content = read_bytes(path, limit)
    return None if content is None else decoded(content, str(path))


def check_format(name: str, found: object, newest: int, hint: str) -> None:
    """Asked before anything else is read, since a newer format may differ in every other part."""
    digits = str(found) if isinstance(found, str) or (type(found) is int and found < 10**9) else ""
    if not (digits.isascii() and digits.isdigit() and len(digits) < 10 and int(digits)):
        raise DeedError(f"{name}: its `format` must be a whole number, such as {newest}", hint=hint)
    if int(digits) > newest:
        raise DeedError(
            f"{name} has format {digits}, from a newer deed",
            hint=f"This deed reads up to format {newest}. Upgrade it.",
        )
