"""Fetches the programs that tests and benchmarks need from conda-forge, into a per-user cache.

    python scripts/fetch_tools.py                  cue, tofu and the small providers
    python scripts/fetch_tools.py postgresql ...   other packages, with what they depend on
    python scripts/fetch_tools.py terraform-provider-aws

It prints where each is. Parallel runs are safe, and a warm one uses no network. DEED_TOOLS moves the cache.
"""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from deed.domain.config.nodes import Requirement
from deed.providers.install import Installed, Installer
from deed.providers.install.origin import current_platform
from filelock import FileLock
from platformdirs import user_cache_path

TOOLS = Path(os.environ.get("DEED_TOOLS") or user_cache_path("deed-tools")).absolute()
PROVIDER_CACHE = TOOLS / "cache"  # DEED_CACHE, for tests
PROVIDERS = ("random", "local", "null", "tls", "time", "kubernetes")


def package(spec: str, under: Path = TOOLS) -> Path:
    """The prefix in which a package, such as "postgresql" or "cue ==0.16.1", is installed."""
    prefix = under / "packages" / re.sub(r"[^\w.-]+", "-", spec)
    # Packages have their prefix written into them, so they cannot be moved into place when done.
    finished = prefix / ".finished"
    if not finished.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not finished.exists():
                print(f"Fetching {spec}", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(spec, prefix))
                finished.touch()
    return prefix


def postgresql() -> Path:
    """It refuses to run as root, and root's cache is closed to the user that runs it instead."""
    return package("postgresql", Path("/var/cache/deed-tools") if os.geteuid() == 0 else TOOLS)


def cue() -> Path:
    return package("cue ==0.16.1") / "bin" / "cue"


def tofu() -> Path:
    return package("opentofu") / "bin" / "tofu"


def provider(name: str, constraint: str | None = None) -> Installed:
    """One of HashiCorp's providers, installed as deed itself installs it."""
    installer = Installer(["conda-forge"], root=TOOLS, cache=PROVIDER_CACHE, progress=_say)
    return installer.ensure(Requirement(f"registry.opentofu.org/hashicorp/{name}", constraint), None)


def newest_provider(name: str) -> Installed:
    """As `provider`, but never an older version that some test happened to cache first."""
    asked = PROVIDER_CACHE / "newest" / name
    if not asked.exists():
        installer = Installer(["conda-forge"], root=TOOLS, cache=PROVIDER_CACHE, progress=_say)
        installer.ensure(Requirement(f"registry.opentofu.org/hashicorp/{name}"), None, upgrade=True)
        asked.parent.mkdir(exist_ok=True)
        asked.touch()
    return provider(name)


def mirror(names: Iterable[str] = PROVIDERS) -> Path:
    """A mirror directory, for deed and for tofu, that holds at least these providers."""
    directory = TOOLS / "mirror"
    for installed in map(newest_provider, names):
        link = (
            directory / installed.source / installed.version / current_platform() / installed.executable.name
        )
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(TOOLS / "mirror.lock"):
                if not link.exists():
                    link.hardlink_to(installed.executable)
    return directory


async def _install(spec: str, prefix: Path) -> None:
    from rattler import Gateway, Subdir, VirtualPackage, install, solve

    gateway = Gateway(cache_dir=TOOLS / "conda-index")
    platforms = [Subdir.current(), Subdir("noarch")]
    records = await solve(
        ["conda-forge"], [spec], gateway, platforms, virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, cache_dir=TOOLS / "conda-packages", show_progress=False)


def _say(progress: object) -> None:
    print(progress, file=sys.stderr)


def main(specs: list[str]) -> None:
    if not specs:
        print(f"cue: {cue()}\ntofu: {tofu()}\nmirror: {mirror()}\ncache: {PROVIDER_CACHE}")
        print(f"postgresql: {postgresql()}")
    for spec in specs:
        name = spec.removeprefix("terraform-provider-")
        print(f"{spec}: {package(spec) if name == spec else mirror([name])}")


if __name__ == "__main__":
    main(sys.argv[1:])
