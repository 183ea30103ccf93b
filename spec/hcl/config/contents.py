"""Checking that a body holds only what its kind of block takes."""

from collections.abc import Collection, Mapping

from ....domain.address import quote
from ..errors import error_at, near
from ..syntax.scanner import is_name
from ..syntax.tree import Attribute, Block, Body


def only(block: Block, arguments: Collection[str], labels: Mapping[str, int] | None = None) -> Body:
    """`labels` names the blocks that it may hold, with how many labels each has."""
    labels = labels or {}
    body = block.body.with_blocks(labels)
    for name, attribute in body.attributes.items():
        if name not in arguments:
            raise unexpected_argument(attribute, block.type, arguments, labels)
    for each in body.blocks:
        if each.type not in labels:
            raise unexpected_block(each, block.type, arguments, labels)
        check_labels(each, labels[each.type])
    return body


def unexpected_argument(
    attribute: Attribute, owner: str, arguments: Collection[str], blocks: Collection[str]
) -> Exception:
    name = attribute.name
    hint = (
        f"It is a block: write `{name} {{` with no =."
        if name in blocks
        else near(name, [*arguments, *blocks])
    )
    return error_at(attribute.pos, f"{owner} takes no argument named {shown(name)}", hint)


def unexpected_block(
    block: Block, owner: str, arguments: Collection[str], blocks: Collection[str]
) -> Exception:
    name = block.type
    hint = f"It is an argument: write `{name} =`." if name in arguments else near(name, [*blocks, *arguments])
    return error_at(block.pos, f"{owner} takes no block named {shown(name)}", hint)


def shown(name: str) -> str:
    """A label or a JSON property may be any text."""
    return name if is_name(name) else quote(name)


def check_labels(block: Block, wanted: int) -> None:
    if len(block.labels) != wanted:
        amount = ("no label", "one label", "two labels")[wanted]
        raise error_at(block.pos, f"{block.type} takes {amount}, not {len(block.labels)}")


def required(body: Body, name: str, block: Block) -> Attribute:
    if name not in body.attributes:
        raise error_at(block.pos, f"{block.type} needs the argument {name}", f"Add `{name} = ...`.")
    return body.attributes[name]


def at_most_one(blocks: list[Block], type: str) -> Block | None:
    found = [each for each in blocks if each.type == type]
    if len(found) > 1:
        raise error_at(
            found[1].pos, f"there can be only one {type} block here", "Merge the two.", also=[found[0].pos]
        )
    return found[0] if found else None
