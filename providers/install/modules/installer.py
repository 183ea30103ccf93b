"""Puts each call's package where tofu would, and holds it to its pin."""

import json
import posixpath
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ....domain.address import quote
from ....domain.config.terraform_inputs import MODULE_ENDINGS, ModulePin, package_directory
from ....domain.errors import DeedError, InvalidSpec, SourcePosition
from ....domain.progress import Progress, ProgressCallback
from ....domain.providers.versions import Constraint, parse_constraint
from ..archive import listing_hash
from ..cache import write_whole
from ..origin import Unavailable, Untrusted
from .packages import digest_of, digests_of, paths_in
from .sources import Package, RegistrySource, parse_source, without_credentials
from .tofu_manifest import disown, installed_by_tofu

if TYPE_CHECKING:
    from .download import Downloader

_RECEIPTS = ".terraform/deed"


class _Receipt(NamedTuple):
    """What deed installed. Providers write files beside a module's own, so these are listed."""

    pin: ModulePin
    digests: dict[str, str]


class _Call(NamedTuple):
    key: str
    written: str
    package: Package
    directory: str
    constraint: Constraint

    def accepts(self, pin: ModulePin) -> bool:
        is_allowed = not isinstance(self.package, RegistrySource) or self.constraint.allows(pin.version or "")
        return is_allowed and pin.source == without_credentials(self.written)


class ModuleInstaller:
    def __init__(
        self,
        root: Path,
        pins: Mapping[str, ModulePin],
        progress: ProgressCallback,
        *,
        upgrade: bool = False,
        repair: bool = False,
    ) -> None:
        """With `repair`, a package that was edited is put back, and not refused."""
        self._root, self._progress, self._upgrade, self._repair = root, progress, upgrade, repair
        self._pins = {} if upgrade else dict(pins)
        self._checked: dict[str, _Receipt] = {}  # by key

    def ensure(
        self, key: str, source: str, version: str | None, position: SourcePosition | None
    ) -> ModulePin:
        try:
            call = _Call(key, source, *parse_source(source), parse_constraint(version))
            if version is not None and not isinstance(call.package, RegistrySource):
                raise InvalidSpec("only a registry's module has a version", hint="For git, add ?ref=TAG.")
            with self._lock():
                self._checked[key] = self._installed(call)
        except Unavailable as answer:
            hint = "Check its source and version, and that this machine may reach it."
            what = f"module {key} cannot be fetched from {quote(without_credentials(source))}: {answer}"
            raise DeedError(what, where=[position], hint=hint) from None
        except (InvalidSpec, Untrusted) as error:
            kind = InvalidSpec if isinstance(error, InvalidSpec) else DeedError
            raise kind(
                f"module {key}: {error.what}", where=[position], excerpt=error.excerpt, hint=error.hint
            ) from None
        return replace(self._checked[key].pin, constraints=version)

    def _installed(self, call: _Call) -> _Receipt:
        place, receipt = self._place(call.key), self._receipt(call.key)
        at_hand = [receipt.pin] if receipt and not self._upgrade else []
        # A call that was renamed or added keeps to the version that the same source has elsewhere.
        known = [
            self._pins.get(call.key),
            *self._pins.values(),
            *(each.pin for each in self._checked.values()),
        ]
        by_tofu = None if self._upgrade or receipt else installed_by_tofu(self._root, call.key, call.written)
        candidates = known[:1] if by_tofu else [known[0], *at_hand, *known[1:]]
        pin = next((each for each in candidates if each and call.accepts(each)), None)
        if pin and receipt and receipt.pin.hash == pin.hash:
            if not (edited := _edited(place, receipt)):
                return receipt._replace(pin=pin)
            if not self._repair:
                raise Untrusted(
                    f"{package_directory(call.key)}/{edited} differs from the package that is pinned",
                    hint="`deed init` puts the package back. To change a module, copy it into the project.",
                )
        elif pin and by_tofu and listing_hash(digests := digests_of(place)) == pin.hash:
            return self._note(call.key, _Receipt(pin, digests))
        if pin is None and by_tofu and (by_tofu.version is None or call.constraint.allows(by_tofu.version)):
            return self._taken_over(call, by_tofu.version, by_tofu.directory)
        with self._scratch() as files:
            receipt = self._copied(pin, files) or self._downloaded(call, pin, files)
            disown(self._root, call.key)
            self._receipt_file(call.key).unlink(missing_ok=True)
            if place.exists() or place.is_symlink():
                place.rename(files.with_name("old"))
            place.parent.mkdir(exist_ok=True)
            files.rename(place)
        return self._note(call.key, receipt)

    def _taken_over(self, call: _Call, version: str | None, directory: str) -> _Receipt:
        """tofu's copy stays, since it is what made the estate. The source says which files are its own."""
        from .git import commit_in

        place = self._place(call.key)
        theirs = ModulePin(without_credentials(call.written), "", version, commit_in(place), directory)
        try:
            with self._scratch() as files:
                receipt = self._downloaded(call, theirs, files)
        except Unavailable as answer:
            self._progress(Progress("note", f"Using module {call.key} as tofu installed it, since {answer}"))
            digests = digests_of(place)
            receipt = _Receipt(replace(theirs, hash=listing_hash(digests)), digests)
        if edited := _edited(place, receipt):
            raise Untrusted(
                f"{package_directory(call.key)}/{edited}, which tofu installed, differs from its source",
                hint="To keep the change, copy the module into the project. Or else delete that directory.",
            )
        return self._note(call.key, receipt)

    def _copied(self, pin: ModulePin | None, files: Path) -> _Receipt | None:
        for key, other in self._checked.items():
            if pin and other.pin.hash == pin.hash:
                for name in other.digests:
                    (files / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(self._place(key) / name, files / name, follow_symlinks=False)
                return _Receipt(pin, other.digests)
        return None

    def _downloaded(self, call: _Call, pin: ModulePin | None, files: Path) -> _Receipt:
        source = without_credentials(call.written)
        constraint = parse_constraint(pin.version) if pin and pin.version else call.constraint
        got = self._downloader.download(
            call.package, constraint, pin and pin.commit, files, f"module {source}"
        )
        digests = digests_of(files)
        found = listing_hash(digests)
        if pin and pin.hash and pin.hash != found:
            raise Untrusted(
                f"{quote(source)} does not match the checksum in the lock file",
                excerpt=f"locked: {quote(pin.hash)[1:-1]}\nfound:  {found}",
                hint="Nothing was installed. If you trust the change, run `deed init --upgrade`.",
            )
        directory = _only_match(files, posixpath.join(got.directory, call.directory))
        return _Receipt(ModulePin(source, found, got.version, got.commit, directory), digests)

    @cached_property
    def _downloader(self) -> "Downloader":
        from .download import Downloader

        return Downloader(self._progress)

    def _place(self, key: str) -> Path:
        return self._root / package_directory(key)

    def _receipt_file(self, key: str) -> Path:
        return self._root / _RECEIPTS / f"{key}.json"

    def _receipt(self, key: str) -> _Receipt | None:
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
            written = json.loads(self._receipt_file(key).read_bytes())
            receipt = _Receipt(ModulePin(**written["pin"]), dict(written["digests"]))
            if listing_hash(receipt.digests) == receipt.pin.hash and self._place(key).is_dir():
                return receipt
        return None

    def _note(self, key: str, receipt: _Receipt) -> _Receipt:
        written = {"pin": asdict(receipt.pin), "digests": receipt.digests}
        write_whole(self._receipt_file(key), json.dumps(written).encode())
        return receipt

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock

        directory = self._root / _RECEIPTS
        if not directory.parent.exists():
            directory.parent.mkdir(exist_ok=True)
            (directory.parent / ".gitignore").write_text("*\n")
        with FileLock(directory / "installing.lock"):
            yield

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._root / _RECEIPTS) as directory:
            yield Path(directory, "files")


def _edited(place: Path, receipt: _Receipt) -> str | None:
    """The first of its files that differs, or a file of Terraform's language that is not among them."""
    changed = (name for name, digest in receipt.digests.items() if digest_of(place / name) != digest)
    added = (
        name for name in paths_in(place) if name.endswith(MODULE_ENDINGS) and name not in receipt.digests
    )
    found = next(changed, None) or next(added, None)
    return found and quote(found)[1:-1]


def _only_match(files: Path, pattern: str) -> str:
    """A `*` stands for the one directory at the top of an archive."""
    pattern = posixpath.normpath(pattern)
    found = [each for each in (files.glob(pattern) if "*" in pattern else [files / pattern]) if each.is_dir()]
    if len(found) != 1:
        raise InvalidSpec(
            f"its package has {len(found) or 'no'} directories named {quote(pattern)}",
            hint="Check what follows // in its source.",
        )
    return found[0].relative_to(files).as_posix()
