"""`.terraform.lock.hcl`."""

from ....domain.providers.sources import full_source
from ....domain.providers.versions import parse_version
from ..errors import Source, error_at
from .constants import text
from .modules import parse_body


def locked_versions(name: str, content: str) -> dict[str, str]:
    """By provider. Its hashes do not say which platform each is for, so they are not taken."""
    versions = {}
    for block in parse_body(Source(name, content)).blocks:
        if block.type == "provider" and len(block.labels) == 1:
            if parse_version(version := text(block.body.attributes.get("version"))) is None:
                raise error_at(block.pos, "this entry has no version", "Put the file back from git.")
            versions[full_source(block.labels[0])] = version
    return versions
