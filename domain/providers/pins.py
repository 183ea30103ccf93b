"""A provider's entry in the lock file."""

from collections.abc import Mapping
from dataclasses import field

from ..immutable import immutable


@immutable
class Pin:
    """The version that was chosen, and what its bytes must be.

    A hash's key is a platform, for the publisher's archive ("linux_amd64"), or a platform and an origin whose
    bytes differ from that archive's ("linux_amd64/conda-forge", "linux_amd64/unpacked",
    "linux_amd64/registry.terraform.io").
    """

    version: str
    constraints: str | None = None  # `$version`, as it was when the version was chosen
    hashes: Mapping[str, str] = field(default_factory=dict)  # "sha256:HEX" of an archive, "h1:…" of files
