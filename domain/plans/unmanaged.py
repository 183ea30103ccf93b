"""Objects that a provider lists, and that nothing declares or records."""

import re

from ..address import Address, address_steps, format_address, is_within
from ..errors import Refused
from ..text_output import command_line

MODULE = "$unmanaged"


def unmanaged_address(type_name: str, object_id: str | None = None) -> Address:
    """Without an id, the address of the type's listing itself."""
    return format_address((MODULE, type_name) if object_id is None else (MODULE, type_name, object_id))


def unmanaged_id(address: Address) -> str | None:
    steps = address_steps(address)
    return str(steps[2]) if len(steps) == 3 and steps[0] == MODULE else None


def refuse_unmanaged_address(address: Address) -> None:
    if is_within(address, MODULE):
        raise Refused(
            f"{address} cannot hold a record: {MODULE} is where a plan lists the objects that have none",
            hint="Choose another address. To stop managing an object, run `deed state rm`.",
        )


def up_to_listing(pattern: str) -> str:
    """An object's address is known only once its type is listed, so `--only` first takes it for the type."""
    listing = re.match(rf"({re.escape(MODULE)}\.[^.]+)\.", pattern)
    return listing[1] if listing else pattern


def import_command(
    type_name: str, object_id: str, declared_at: Address | None = None, provider: Address | None = None
) -> str:
    """Adopts the object, and declares it unless it is declared already."""
    name = f"{type_name}_{re.sub(r'[^A-Za-z0-9]+', '_', object_id).strip('_')}"
    name = name + "_" * name.endswith(("_test", "_tool"))  # cue would leave such a file out
    flags = [] if declared_at else ["--type", type_name, "--generate", f"{name}.cue"]
    flags += ["--provider", provider] if provider else []
    arguments = [declared_at or name, object_id]
    words = [*flags, "--", *arguments] if object_id.startswith("-") else [*arguments, *flags]
    return command_line("deed", "import", *words)
