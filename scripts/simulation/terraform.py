"""The same specs as .tf files, whose addresses hold each resource's type."""

import json
import re
import zlib
from collections.abc import Collection

from deed.domain.address import address_steps, format_address
from deed.domain.terraform.addresses import key_text

from .cloud import TYPES
from .spec import SOURCE, Resource, Spec, renamed


def terraform_address(address: str, resource: Resource) -> str:
    """A gold one has `count = 1`, so that changing its tier implies a move."""
    steps = address_steps(address)
    name, *key = steps[1:] if steps[0] in TYPES else steps
    is_counted = resource.waits_for or resource.tier == "gold"
    keys = [0] if is_counted and key in ([], [0], ["item"]) else [each for each in key if each != 0]
    return format_address((resource.type, name, *keys))


def with_terraform_addresses(spec: Spec) -> Spec:
    moves: dict[str, str] = {}
    blocks = {_block(address) for address in spec if address == terraform_address(address, spec[address])}
    for address, resource in spec.items():
        if (new := terraform_address(address, resource)) != address:
            type_name, name, *key = address_steps(new)
            while _block(new) in blocks:
                new = format_address((type_name, name := f"{name}x", *key))
            blocks.add(_block(moves.setdefault(address, new)))
    return renamed(spec, moves)


def forgotten_after(before: Spec, after: Spec) -> set[str]:
    """Some of the blocks that have gone, which `removed` is to let go of."""
    moved = {_block(old) for each in after.values() for old in _chain(each)}
    gone = {*map(_block, before)} - {*map(_block, after)} - moved
    return {block for block in gone if zlib.crc32(block.encode()) % 4 == 0}


def to_terraform(spec: Spec, forgotten: Collection[str]) -> dict[str, str]:
    blocks = [
        f'terraform {{\n required_providers {{\n sim = {{ source = "{SOURCE}" }}\n }}\n}}',
        'variable "labels" { type = map(string) }',
        f'output "first" {{ value = {f"{_written(next(iter(spec)))}.id" if spec else 0} }}',
        *(_resource(address, each) for address, each in spec.items()),
    ]
    declared, left, reached = {*map(_block, spec)}, set[str](), set[str]()
    for address, each in spec.items():
        if each.import_id:
            blocks.append(f"import {{\n to = {_written(address)}\n id = {json.dumps(each.import_id)}\n}}")
        for old in reversed(_chain(each)):  # Terraform cannot move from a block that is still declared
            if _block(old) in declared | left or _block(address) in reached:
                break
            left.add(_block(old))
            reached.add(_block(address))
            ends = map(_written, (old, address))
            blocks.append("moved {{\n from = {}\n to = {}\n}}".format(*ends))
            address = old
    for block in sorted({*forgotten} - declared - left):
        blocks.append(f"removed {{\n from = {block}\n lifecycle {{ destroy = false }}\n}}")
    labels = {_block(address): each.label for address, each in spec.items()}
    return {"main.tf": "\n".join([*blocks, ""]), "terraform.tfvars.json": json.dumps({"labels": labels})}


def _resource(address: str, each: Resource) -> str:
    type_name, name, *key = address_steps(address)
    plain = {"name": each.name, "name_prefix": None if each.name else "gen-", "zone": each.zone}
    plain |= {"tier": each.tier, "tags": dict(each.tags) or None}
    lines = [f"{setting} = {json.dumps(value)}" for setting, value in plain.items() if value is not None]
    lines.append(f'label = var.labels["{_block(address)}"]')
    lines += [f"parent = {_written(each.parent)}.id"] if each.parent else []
    is_there = f"{_written(each.waits_for)}.serial > 0" if each.waits_for else "true"
    if key:
        kept = json.dumps(key[0])
        lines.append(
            f"count = {is_there} ? 1 : 0" if key == [0] else f"for_each = toset({is_there} ? [{kept}] : [])"
        )
    lifecycle = [f"create_before_destroy = {json.dumps(each.create_before_destroy)}"]
    lifecycle += ["ignore_changes = [tags.Owner]"] * each.ignores_owner
    lifecycle += (
        [f"replace_triggered_by = [{_written(each.trigger[0])}{each.trigger[1]}]"] if each.trigger else []
    )
    return "\n".join([f'resource "{type_name}" "{name}" {{', *lines, "lifecycle {", *lifecycle, "}", "}"])


def _chain(resource: Resource) -> tuple[str, ...]:
    old = resource.moved_from or ()
    return tuple(each for each in ((old,) if isinstance(old, str) else old) if re.match(r"sim_\w+\.", each))


def _block(address: str) -> str:
    return format_address(address_steps(address)[:2])


def _written(address: str) -> str:
    return _block(address) + "".join(map(key_text, address_steps(address)[2:]))
