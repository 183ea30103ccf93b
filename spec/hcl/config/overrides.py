"""What a block in an override file does to the block of the same name."""

from ..errors import error_at
from ..syntax.tree import Block, Body, TupleConstructor
from .decoding import RESOURCE_BLOCKS

_CONDITIONS = {"validation": 0, "precondition": 0, "postcondition": 0}
# OpenTofu reads these in an override, and then does nothing with them.
_NEVER_OVERRIDDEN = ("replace_triggered_by", "enabled")


def overridden(base: Block, override: Block) -> Block:
    special = (
        _CONDITIONS
        if base.type in ("variable", "output")
        else RESOURCE_BLOCKS
        if base.type != "module"
        else {"lifecycle": 0}
    )
    below, above = base.body.with_blocks(special), override.body.with_blocks(special)
    _refuse_conditions(above)
    if waits := above.attributes.get("depends_on"):
        raise error_at(waits.pos, "depends_on cannot be overridden", "Set it in the block itself.")
    merged = _merged(below, above)
    lifecycles = [[each for each in body.blocks if each.type == "lifecycle"] for body in (below, above)]
    if lifecycles[1]:
        merged.blocks = [each for each in merged.blocks if each.type != "lifecycle"]
        merged.blocks += [
            _lifecycle(*(each[:1] for each in lifecycles)),
            *lifecycles[0][1:],
            *lifecycles[1][1:],
        ]
    return Block(base.type, base.labels, merged, base.pos)


def _refuse_conditions(body: Body) -> None:
    for each in body.blocks:
        if each.type in _CONDITIONS:
            raise error_at(each.pos, f"{each.type} cannot be overridden", "Set it in the block itself.")


def _type_of(block: Block) -> str:
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type


def _merged(below: Body, above: Body) -> Body:
    """An argument replaces the one of its name, and a nested block all those of its type."""
    replaced = {*above.attributes, *map(_type_of, above.blocks)}
    attributes = {name: each for name, each in below.attributes.items() if name not in replaced}
    blocks = [each for each in below.blocks if _type_of(each) not in replaced]
    return Body(attributes | above.attributes, blocks + above.blocks, below.has_json or above.has_json)


def _lifecycle(base: list[Block], override: list[Block]) -> Block:
    """Its arguments are merged one by one."""
    above = override[0].body.with_blocks(_CONDITIONS)
    _refuse_conditions(above)
    counted = {
        name: each
        for name, each in above.attributes.items()
        if name not in _NEVER_OVERRIDDEN
        and not (isinstance(written := each.constant(), TupleConstructor) and not written.elements)
    }
    body = _merged(base[0].body if base else Body(), Body(counted, above.blocks))
    return Block("lifecycle", override[0].labels, body, override[0].pos)
