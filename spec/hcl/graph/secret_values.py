"""The variables and locals whose names or marks say that they are secret, wherever they come from."""

from collections.abc import Iterator
from contextlib import suppress

from ....domain.config.nodes import SecretLookingField
from ....domain.errors import InvalidSpec
from ....domain.secrets.names import looks_secret, names_a_credential
from ..values.value import Value, is_ephemeral
from .instances import ModuleInstance

_MARKED = ""  # in place of a name, since nobody need be told to mark it


def secret_values(root: ModuleInstance) -> Iterator[SecretLookingField]:
    """Only what is known with no results, since a result may be ephemeral."""
    visited: set[tuple[Value, bool]] = set()
    for module in root.walk():
        written = module.tree.module
        for kind, names in (("var", written.variables), ("local", written.locals)):
            for name in names:
                lazy, is_named = module.named(kind, name), looks_secret(name)
                with suppress(InvalidSpec):
                    if is_named or not lazy.dependencies():
                        value = lazy.value(root.round.blind)
                        yield from _within(value, lazy.name, lazy.name if is_named else None, visited)


def _within(
    value: Value, path: str, name: str | None, visited: set[tuple[Value, bool]]
) -> Iterator[SecretLookingField]:
    """`name` is that of the nearest value above that looks secret."""
    if not value.known or is_ephemeral(value.marks):
        return
    name = _MARKED if value.marks else name
    if name is not None and isinstance(value.data, str):
        yield SecretLookingField(name, value.data)
    elif name and value.kind == "number" and not value.is_null and names_a_credential(name):
        yield SecretLookingField(name, str(value.data))
    elif value.depth and (value, name is None) not in visited:
        visited.add((value, name is None))
        for step, part in value.data.items() if isinstance(value.data, dict) else enumerate(value.data):
            inner = f"{path}.{step}"
            is_named = name != _MARKED and looks_secret(str(step))
            yield from _within(part, inner, inner if is_named else name, visited)
