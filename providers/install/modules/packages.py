"""A package's files: unpacking them, and hashing them."""

import hashlib
import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from ....domain.address import quote
from ....domain.limits import MODULE_PACKAGE
from ..origin import Untrusted

_REFUSED = "Nothing was installed. Tell whoever publishes it."


class _Member(NamedTuple):
    name: str
    mode: int
    size: int
    open: Callable[[], IO[bytes] | None]
    target: str | None = None  # of a link


def unpack(archive: Path, directory: Path, *, is_zip: bool) -> None:
    links, size = list[tuple[Path, str]](), 0
    directory.mkdir()
    try:
        for member in _zip_members(archive) if is_zip else _tar_members(archive):
            name, size = PurePosixPath(member.name.replace("\\", "/")), size + member.size
            if name.is_absolute() or ".." in name.parts:
                raise Untrusted(
                    f"its archive holds a path that leaves it: {quote(member.name)}", hint=_REFUSED
                )
            if size > MODULE_PACKAGE.size:
                raise Untrusted(MODULE_PACKAGE.passed_by("its archive"), hint=_REFUSED)
            (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
            if member.target is not None:
                links.append((path, member.target))
            elif packed := member.open():
                with packed, path.open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                path.chmod(0o755 if member.mode & 0o111 else 0o644)
        for path, target in links:  # last, so that nothing is written through one
            path.symlink_to(target)
    except (FileExistsError, NotADirectoryError):
        raise Untrusted("its archive holds two entries for one path", hint=_REFUSED) from None
    except (
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        RuntimeError,
        KeyError,
        ValueError,
    ):
        raise Untrusted("its archive cannot be read", hint=_REFUSED) from None


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as opened:
        for each in opened.infolist():
            mode = each.external_attr >> 16
            target = os.fsdecode(opened.open(each).read(4096)) if stat.S_ISLNK(mode) else None
            if not each.is_dir():
                yield _Member(each.filename, mode, each.file_size, partial(opened.open, each), target)


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as opened:
        for each in opened:
            target = each.linkname if each.issym() else None
            if not each.isdir():
                yield _Member(each.name, each.mode, each.size, partial(opened.extractfile, each), target)


def paths_in(package: Path) -> Iterator[str]:
    """Its files and links, less git's own."""
    for directory, directories, files in os.walk(package):
        directories[:] = [name for name in directories if name != ".git"]
        links = [name for name in directories if os.path.islink(os.path.join(directory, name))]
        start = Path(directory).relative_to(package)
        yield from ((start / name).as_posix() for name in (*files, *links) if name != ".git")


def digests_of(package: Path) -> dict[str, str]:
    inside = Path(os.path.realpath(package))
    digests = {}
    for name in paths_in(package):
        path = package / name
        if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(inside):
            raise Untrusted(f"it holds a link that leaves it: {quote(name)}", hint=_REFUSED)
        digests[name] = digest_of(path) or ""
    return digests


def digest_of(path: Path) -> str | None:
    """None where there is neither a file nor a link."""
    if path.is_symlink():
        return hashlib.sha256(b"link to " + os.fsencode(os.readlink(path))).hexdigest()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
