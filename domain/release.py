"""This release's number. It is here, not in the package's metadata, because reading that is slow."""

VERSION = "1.1.0"
