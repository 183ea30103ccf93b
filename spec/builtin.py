"""The package `pravo.dev/pravo`."""

from functools import cache
from pathlib import Path

from ..domain.config.nodes import NodeKind
from ..domain.values.schema import BOOL, DYNAMIC, STRING, Attribute, Block, Type

BUILTIN_IMPORT = "pravo.dev/pravo"
BUILTIN_KEY = f"{BUILTIN_IMPORT}:pravo"  # its name among the packages of a program

_NAME = Attribute(STRING, required=True)
_OPTIONAL = Attribute(STRING, optional=True)
# Its nodes, in the terms of a provider's schema.
BUILTIN_BLOCKS = {
    NodeKind.OUTPUT: Block(
        {
            "value": Attribute(DYNAMIC, required=True),
            "description": _OPTIONAL,
            "sensitive": Attribute(BOOL, optional=True),
        }
    ),
    NodeKind.ENV: Block(
        {
            "name": _NAME,
            "default": _OPTIONAL,
            "sensitive": Attribute(BOOL, optional=True),
            "value": Attribute(STRING, computed=True),
        }
    ),
    NodeKind.SECRET_ENV: Block({"name": _NAME, "value": Attribute(STRING, computed=True, sensitive=True)}),
    NodeKind.TERRAFORM_MODULE: Block({"outputs": Attribute(Type("map", DYNAMIC), computed=True)}),
    NodeKind.REMOTE_OUTPUTS: Block(
        {
            "state": Attribute(DYNAMIC, required=True),
            "outputs": Attribute(Type("map", DYNAMIC), computed=True),
        }
    ),
}


BUILTIN_DEFINITIONS = {
    "output": "#Output",
    "env": "#Env",
    "secret_env": "#SecretEnv",
    "remote_outputs": "#RemoteOutputs",
    "terraform_module": "#TerraformModule",
    "policy": "#Policy",
}


@cache
def builtin_text() -> str:
    return Path(__file__).with_name("pravo.cue").read_text(encoding="utf-8")
