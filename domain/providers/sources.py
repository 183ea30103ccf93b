"""A provider's source, HOST/NAMESPACE/TYPE, and the host that may be left out of it."""

DEFAULT_HOST = "registry.opentofu.org"
PUBLIC_HOSTS = (DEFAULT_HOST, "registry.terraform.io")  # two names for the same providers


def full_source(written: str) -> str:
    """With its host, and with one name for both public ones."""
    host, _, rest = written.partition("/")
    if host in PUBLIC_HOSTS:
        return f"{DEFAULT_HOST}/{rest}"
    return f"{DEFAULT_HOST}/{written}" if written.count("/") == 1 else written


def short_source(source: str) -> str:
    return source.removeprefix(f"{DEFAULT_HOST}/")
