"""From a source to a package's files, through a module registry where it names one."""

import json
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from ....domain.errors import InvalidSpec
from ....domain.progress import Progress, ProgressCallback
from ....domain.providers.versions import Constraint, in_order
from ..origin import Unavailable
from ..tokens import token_for
from ..web import Missing, Web
from .git import fetch_commit
from .packages import unpack
from .sources import ArchiveSource, GitSource, Package, RegistrySource, parse_source


class Downloaded(NamedTuple):
    version: str | None = None
    commit: str | None = None
    directory: str = "."  # where a registry says that the package starts


class Downloader:
    def __init__(self, progress: ProgressCallback) -> None:
        self._progress = progress
        self._services: dict[str, str] = {}

    def download(
        self, package: Package, constraint: Constraint, commit: str | None, files: Path, name: str
    ) -> Downloaded:
        """`files` is a directory to make. Raises `Unavailable` or `Untrusted`."""
        version, directory = None, "."
        with Web(self._progress) as web:
            if isinstance(package, RegistrySource):
                try:
                    version, package, directory = self._locate(web, package, constraint)
                except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
                    raise Unavailable("its registry's answer is not the module registry protocol") from None
                name += f" v{version}"
            if isinstance(package, GitSource):
                self._progress(Progress("note", f"Downloading {name}"))
                return Downloaded(version, fetch_commit(package, commit, files), directory)
            archive = files.with_name("archive")
            web.download(
                package.url, archive, name, token_for(urlsplit(package.url).netloc.rpartition("@")[2])
            )
        unpack(archive, files, is_zip=package.is_zip)
        return Downloaded(version, None, directory)

    def _locate(
        self, web: Web, source: RegistrySource, constraint: Constraint
    ) -> tuple[str, GitSource | ArchiveSource, str]:
        token, base = token_for(source.host), f"{self._service(web, source.host)}{source.name}/"
        try:
            listing, _ = web.document(f"{base}versions", token)
        except Missing:
            raise Unavailable(f"{source.host} has no such module") from None
        offered = in_order(
            each["version"] for module in listing["modules"][:1] for each in module["versions"]
        )
        if not (allowed := list(filter(constraint.allows, offered))):
            raise Unavailable(f"no version will do; the newest are {', '.join(offered[:-6:-1]) or 'none'}")
        body, headers, url = web.reply(f"{base}{allowed[-1]}/download", token)
        location = (json.loads(body).get("location") if body.strip() else None) or headers["X-Terraform-Get"]
        if location.startswith(("/", "./", "../")):
            path, separator, directory = location.partition("//")  # which `urljoin` would make one slash
            location = urljoin(url, path) + separator + directory
        try:
            package, directory = parse_source(location)
        except InvalidSpec as error:
            raise Unavailable(f"its registry names a place for it, and {error.what}") from None
        if isinstance(package, RegistrySource):
            raise Unavailable("its registry only names another registry")
        return allowed[-1], package, directory

    def _service(self, web: Web, host: str) -> str:
        if host not in self._services:
            services, url = web.document(f"https://{host}/.well-known/terraform.json", token_for(host))
            if "modules.v1" not in services:
                raise Unavailable(f"{host} is not a module registry")
            self._services[host] = urljoin(url, services["modules.v1"]).rstrip("/") + "/"
        return self._services[host]
