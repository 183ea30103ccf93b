"""CUE's standard library: one module for each package, imported when a spec first names a member.

To add a package, write its module and list it in `PACKAGES`. Each name in the module's `__all__` is a
member, spelled as CUE spells it. A function is a builtin; anything else is a constant: an atom, plain
data, or an `Expr`.

A builtin is a plain function. Its annotations say what each argument must be and how it arrives:

    str, bytes, int, bool, Decimal    that atom (a CUE float is a `Decimal`), or a union of these
    Concrete                          any concrete value, as atoms, lists and dicts
    Lazy                              the value unevaluated, to pass on, unify or check (see `calls.Lazy`)
    list[T], dict[str, T]             a list, or a struct's regular fields, of any of these
    Annotated[Lazy, STRUCT]           as `Lazy`; as a validator it takes only those kinds

A parameter with a default may be left out. The result is an atom, a `Lazy`, or lists and dicts of those.
A builtin raises `ValueError` to fail. It never meets an unknown, incomplete or secret value: `calls` deals
with those, and hides the error's text if an argument was secret.

One that returns `bool` is also a validator, when it is given one argument too few. It may raise `Invalid`
in place of returning False, to give the reason, or `Incomplete` if more fields could yet satisfy it.
"""

from functools import cache
from importlib import import_module
from inspect import isfunction
from typing import Any

from ..calls import Builtin, Function
from ..source import NOWHERE

# The module of each import path.
PACKAGES = {
    "crypto/ed25519": "crypto_ed25519",
    "crypto/hmac": "crypto_hmac",
    "crypto/md5": "crypto_md5",
    "crypto/sha1": "crypto_sha1",
    "crypto/sha256": "crypto_sha256",
    "crypto/sha512": "crypto_sha512",
    "encoding/base64": "encoding_base64",
    "encoding/csv": "encoding_csv",
    "encoding/hex": "encoding_hex",
    "encoding/json": "encoding_json",
    "encoding/toml": "encoding_toml",
    "encoding/yaml": "encoding_yaml",
    "html": "html",
    "list": "lists",
    "math": "math",
    "math/bits": "math_bits",
    "net": "net",
    "path": "path",
    "regexp": "regexp",
    "strconv": "strconv",
    "strings": "strings",
    "struct": "struct",
    "text/tabwriter": "text_tabwriter",
    "text/template": "text_template",
    "time": "time",
    "uuid": "uuid",
}


@cache
def package_members(path: str) -> dict[str, Any]:
    module = import_module(f".{PACKAGES[path]}", __name__)
    members = {name: getattr(module, name) for name in module.__all__}
    prefix = path.rpartition("/")[2]
    return {
        name: Function(NOWHERE, Builtin(f"{prefix}.{name}", member)) if isfunction(member) else member
        for name, member in members.items()
    }
