"""conda-forge, which builds many providers from their source."""

import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from ...domain.progress import Progress, ProgressCallback
from ...domain.providers.sources import PUBLIC_HOSTS
from .cache import Shelf
from .origin import Build, Unavailable, Untrusted, Wanted, find_executable

_Result = TypeVar("_Result")


class CondaForge:
    name = "conda-forge"

    def __init__(self, cache: Path, progress: ProgressCallback) -> None:
        self._shelf = Shelf(cache, self.name)
        self._index_cache = cache / "conda-index"
        self._progress = progress

    def at_hand(self, wanted: Wanted) -> Build | None:
        return self._shelf.best(wanted)

    def fetch(self, wanted: Wanted) -> Build:
        if wanted.name.host not in PUBLIC_HOSTS:
            raise Unavailable(f"has no providers of {wanted.name.host}")
        records = [record for record in self._records(wanted) if record.sha256]
        version = wanted.choose({str(record.version) for record in records})
        key = f"{wanted.platform}/{self.name}"
        pinned = wanted.pinned_hash(version, key)
        # A version may be built again later. The lock file's build is still the one to take.
        record = max(
            (record for record in records if str(record.version) == version),
            key=lambda record: (_digest(record) == pinned, record.build_number, record.file_name),
        )

        def make(scratch: Path) -> tuple[Path, dict[str, str]]:
            name = f"{wanted.name.namespace}/{wanted.name.type}"
            size = f" ({record.size / 1e6:.0f} MB)" if record.size else ""
            self._progress(
                Progress(
                    "note",
                    f"Downloading {name} v{version} from {self.name}{size}",
                )
            )
            return self._unpack(wanted, record, scratch), {key: _digest(record)}

        return self._shelf.obtain(wanted, version, key, _digest(record), make)

    def _records(self, wanted: Wanted) -> list[Any]:
        from rattler import Gateway, Subdir

        async def query() -> Any:
            gateway = Gateway(cache_dir=self._index_cache)
            return await gateway.query(
                [self.name], [Subdir.current()], [wanted.name.program], recursive=False
            )

        try:
            return [record for records in _finish(query()) for record in records]
        except Exception as error:  # rattler's errors share no narrower class
            raise Unavailable(f"could not be reached: {_first_line(error)}") from None

    def _unpack(self, wanted: Wanted, record: Any, scratch: Path) -> Path:
        from rattler import Client
        from rattler.package_streaming import download_to_path, extract

        from .archive import archive_hash

        package, files = scratch / record.file_name, scratch / "files"
        try:
            _finish(download_to_path(Client.default_client(), record.url, package))
        except Exception as error:
            raise Unavailable(f"could not deliver {record.file_name}: {_first_line(error)}") from None
        if archive_hash(package) != _digest(record):
            raise Untrusted(
                f"{record.file_name} from {self.name} does not match the channel's checksum",
                hint="Nothing was installed. Try again; if it persists, something alters your downloads.",
            )
        try:
            extract(package, files)
        except Exception as error:
            raise Unavailable(f"{record.file_name} could not be unpacked: {_first_line(error)}") from None
        # Only a package's layout gives its namespace. The oldest give none, and are HashiCorp's.
        places = [place for name in wanted.name.aliases for place in files.glob(f"**/{name}/*/*")]
        if wanted.name.namespace == "hashicorp" and not any(files.glob("**/registry.*")):
            places.append(files / "bin")
        for place in places:
            if executable := find_executable(place, wanted.name):
                return executable.resolve()
        raise Unavailable(f"has a {wanted.name.program}, but not that of {wanted.name.namespace}")


def _digest(record: Any) -> str:
    return f"sha256:{record.sha256.hex()}"


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def _finish(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Runs it in a thread of its own, since this one may be inside an event loop."""
    import asyncio

    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(asyncio.run(work))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="deed-conda", daemon=True).start()
    return outcome.result()
