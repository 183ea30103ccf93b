"""The tokens of private registries and mirrors, from where OpenTofu looks for them."""

import json
import os
from pathlib import Path

from ...domain.errors import DeedError

_PREFIX = "TF_TOKEN_"
_FILE_NAME = "credentials.tfrc.json"


def token_for(host: str) -> str | None:
    """`host` has its port, if that is not 443. A variable comes before the file."""
    host = host.lower()
    for name, token in os.environ.items():
        named = name.removeprefix(_PREFIX).lower().replace("__", "-").replace("_", ".")
        if name.startswith(_PREFIX) and named in (host, host.partition(":")[0]) and token.strip():
            return token.strip()
    return _stored_tokens().get(host)


def where_tokens_go(host: str) -> str:
    variable = host.partition(":")[0].replace("-", "__").replace(".", "_")
    return f"{_PREFIX}{variable} or {_credentials_file()}"


def _credentials_file() -> Path:
    usual, settings = Path(os.path.expanduser("~/.terraform.d")), os.environ.get("XDG_CONFIG_HOME")
    return (Path(settings, "opentofu") if settings and not os.path.exists(usual) else usual) / _FILE_NAME


def _stored_tokens() -> dict[str, str]:
    file = _credentials_file()
    try:
        entries = json.loads(file.read_bytes()).get("credentials", {})
        return {
            host.lower().removesuffix(":443"): entry["token"].strip()
            for host, entry in entries.items()
            if "token" in entry
        }
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise DeedError(f"{file} cannot be read: {error.strerror}", hint="Grant access to it.") from None
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise DeedError(
            f"{file} is not a file of credentials",
            hint='It has the form {"credentials": {"HOST": {"token": "…"}}}. `tofu login HOST` writes it.',
        ) from None
