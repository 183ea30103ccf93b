"""Providers' zip archives, and the two kinds of hash that name their contents."""

import base64
import hashlib
import shutil
import stat
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ...domain.address import quote
from .origin import ProviderName, Untrusted, find_executable

MAX_UNPACKED_BYTES = 8 * 1024**3

_REFUSED = "Nothing was installed. Tell whoever publishes it."


def archive_hash(archive: Path) -> str:
    return f"sha256:{_sha256(archive)}"


def files_hash(directory: Path) -> str:
    """OpenTofu's `h1:`, which is the same for an archive's files wherever they are unpacked."""
    files = (file for file in directory.rglob("*") if file.is_file())
    return listing_hash({file.relative_to(directory).as_posix(): _sha256(file) for file in files})


def entries_hash(archive: Path) -> str:
    """The `h1:` that OpenTofu gives an archive that it has not unpacked: entries for directories count."""
    digests = {}
    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            digest = hashlib.sha256()
            with opened.open(member) as packed:
                while chunk := packed.read(1024 * 1024):
                    digest.update(chunk)
            digests[member.filename] = digest.hexdigest()
    return listing_hash(digests)


def listing_hash(digests: Mapping[str, str]) -> str:
    listing = "".join(f"{digests[name]}  {name}\n" for name in sorted(digests))
    digest = hashlib.sha256(listing.encode(errors="surrogateescape")).digest()
    return f"h1:{base64.b64encode(digest).decode()}"


def unpack(archive: Path, directory: Path, name: ProviderName, label: str) -> Path:
    """Gives the provider's executable. `label` says in messages which archive this is."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = opened.infolist()
            _check_members(members, label)
            for member in members:
                if member.is_dir():
                    continue
                target = directory / member.filename
                target.parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as packed, target.open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked, 1024 * 1024)
                if member.external_attr >> 16 & 0o111:
                    target.chmod(0o755)
    except (FileExistsError, NotADirectoryError):
        raise Untrusted(f"{label} holds two entries for one path", hint=_REFUSED) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):
        raise Untrusted(f"{label} is not a readable zip archive", hint=_REFUSED) from None
    executable = find_executable(directory, name)
    if executable is None:
        raise Untrusted(f"{label} holds no program named {name.program}", hint=_REFUSED)
    return executable


def _check_members(members: list[zipfile.ZipInfo], label: str) -> None:
    for member in members:
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise Untrusted(
                f"{label} holds a path that leaves its directory: {quote(member.filename)}", hint=_REFUSED
            )
        if stat.S_ISLNK(member.external_attr >> 16):
            raise Untrusted(f"{label} holds a symbolic link: {quote(member.filename)}", hint=_REFUSED)
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise Untrusted(f"{label} would unpack to more than any provider needs", hint=_REFUSED)


def _sha256(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
