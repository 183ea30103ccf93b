"""A provider's source, HOST/NAMESPACE/TYPE, and the host that may be left out of it."""

DEFAULT_HOST = "registry.opentofu.org"
PUBLIC_HOSTS = (DEFAULT_HOST, "registry.terraform.io")  # the same providers, in builds that may differ


def full_source(written: str) -> str:
    """With its host, and with one name for both public ones."""
    host, _, rest = written.partition("/")
    if host in PUBLIC_HOSTS:
        return f"{DEFAULT_HOST}/{rest}"
    return f"{DEFAULT_HOST}/{written}" if written.count("/") == 1 else written


def public_host_in(written: str) -> str | None:
    """The public registry that a source names, which `full_source` does not keep."""
    host = written.lower().partition("/")[0]
    return host if host in PUBLIC_HOSTS else None


def short_source(source: str) -> str:
    return source.removeprefix(f"{DEFAULT_HOST}/")
