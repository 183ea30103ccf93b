"""A command that writes a file replaces only one of the same kind: never a log, a key or a spec."""

from pathlib import Path

from ...domain.errors import Refused
from ...store.files import real_path


def refuse_to_overwrite_another_kind(path: Path, kind: str, *markers: bytes) -> None:
    """A file of that kind has every marker near its start. An empty one, as `mktemp` makes, is fine."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        start = file.read(4096)
    narrow = start.replace(b"\0", b"")  # so that UTF-16 is known too
    if start and (".deed" in real_path(path).parts[-4:-1] or not all(marker in narrow for marker in markers)):
        raise Refused(f"{path} exists, and is not {kind}", hint="Nothing was written. Name another file.")
