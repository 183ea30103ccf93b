"""Getting provider programs: choosing a version, fetching it, checking it, and caching it."""

from .cache import default_cache
from .installer import DEFAULT_SOURCES, Installed, Installer

__all__ = ["DEFAULT_SOURCES", "Installed", "Installer", "default_cache"]
