"""A spec as data: the edits that people make to it, and its CUE."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from .cloud import TYPES

SOURCE = "deed/sim"
_MOST_RESOURCES = 8


@dataclass(frozen=True)
class Resource:
    type: str
    name: str | None = None  # without one, the cloud makes one up from a prefix
    parent: str | None = None  # an address
    zone: str = "a"
    label: str | None = None
    tier: str | None = None
    create_before_destroy: bool = False
    moved_from: str | None = None
    import_id: str | None = None
    waits_for: str | None = None  # it is declared only once this has an id, so it may need a further round


Spec = dict[str, Resource]  # by address, each after those that it reads


def to_cue(spec: Spec) -> str:
    lines = [
        "package estate",
        f'import sim "pravo.dev/providers/{SOURCE}"',
        'import "pravo.dev/pravo"',
        "$sim: sim.#Provider",
    ]
    for address, each in spec.items():
        plain = {
            "name": each.name,
            "name_prefix": None if each.name else "gen-",
            "zone": each.zone,
            "label": each.label,
            "tier": each.tier,
            "$from": each.moved_from,
            "$import": each.import_id,
            "$lifecycle": {"create_before_destroy": True} if each.create_before_destroy else None,
        }
        fields = [f"{key}: {json.dumps(value)}" for key, value in plain.items() if value is not None]
        fields += [f"parent: {each.parent}.id"] if each.parent else []
        body = f"$sim.#Resource.{each.type} & {{{', '.join(fields)}}}"
        module, _, label = address.partition(".")
        if each.waits_for:
            lines.append(f"{module}: {{if {each.waits_for}.serial > 0 {{{label}: {body}}}}}")
        else:
            lines.append(f"{module}: {label}: {body}" if label else f"{address}: {body}")
    first = next(iter(spec), None)
    lines.append(f"first: pravo.#Output & {{value: {f'{first}.id' if first else 0}}}")
    return "\n".join([*lines, ""])


def renamed(spec: Spec, old: str, new: str) -> Spec:
    def follow(address: str | None) -> str | None:
        return new if address == old else address

    return {
        new if at == old else at: replace(each, parent=follow(each.parent), waits_for=follow(each.waits_for))
        for at, each in spec.items()
    }


def fresh_address(random: Random) -> str:
    number = random.randrange(1000)
    return f'm{number}."it\'s $(x y)"' if random.random() < 0.15 else f"n{number}"


def _unconditional(spec: Spec) -> list[str]:
    return [address for address, each in spec.items() if not each.waits_for]


def _parents_for(spec: Spec, type_name: str) -> list[str]:
    return [at for at in _unconditional(spec) if TYPES[spec[at].type].api == TYPES[type_name].parent_api]


def _add(spec: Spec, random: Random) -> Spec:
    type_name = random.choice(
        [name for name in TYPES if not TYPES[name].parent_api or _parents_for(spec, name)]
    )
    parents = _parents_for(spec, type_name)
    # Few names and addresses, so that those of deleted resources come round again.
    name = random.choice((None, f"name{random.randrange(6)}"))
    address = random.choice((fresh_address(random), f"r{random.randrange(6)}"))
    resource = Resource(
        type_name,
        None if any(each.name == name for each in spec.values()) else name,
        random.choice(parents) if parents else None,
        create_before_destroy=random.random() < 0.25,
    )
    if spec and random.random() < 0.25:
        address = f"later{random.randrange(4)}.item"
        resource = replace(resource, waits_for=random.choice(_unconditional(spec)[-2:]))
    return spec if address in spec or len(spec) >= _MOST_RESOURCES else spec | {address: resource}


def _remove(spec: Spec, random: Random) -> Spec:
    gone = {random.choice(list(spec))}
    for address, each in spec.items():
        gone |= {address} if gone & {each.parent, each.waits_for} else set()
    return {address: each for address, each in spec.items() if address not in gone}


def _setting(name: str, *choices: object) -> Callable[[Spec, Random], Spec]:
    def edit(spec: Spec, random: Random) -> Spec:
        address = random.choice(list(spec))
        others = [each for each in choices if each != getattr(spec[address], name)]
        return spec | {address: replace(spec[address], **{name: random.choice(others)})}

    return edit


def _rename(spec: Spec, random: Random) -> Spec:
    old, new = random.choice(_unconditional(spec)), fresh_address(random)
    moved = replace(spec[old], moved_from=old if random.random() < 0.8 else None, import_id=None)
    return spec if new in spec else renamed(spec | {old: moved}, old, new)


def _change_type(spec: Spec, random: Random) -> Spec:
    leaves = [at for at in spec if all(each.parent != at for each in spec.values())]
    address = random.choice(leaves)
    was = spec[address]
    type_name = "sim_bucket_v2" if was.type == "sim_bucket" else random.choice(("sim_bucket", "sim_network"))
    changed = spec | {address: replace(was, type=type_name, parent=None, import_id=None)}
    is_movable = TYPES[type_name].api == TYPES[was.type].api and not was.waits_for
    if is_movable and (new := fresh_address(random)) not in spec and random.random() < 0.6:
        return renamed(changed | {address: replace(changed[address], moved_from=address)}, address, new)
    return changed


def _change_parent(spec: Spec, random: Random) -> Spec:
    address = random.choice(list(spec))
    earlier = {at: spec[at] for at in list(spec)[: list(spec).index(address)]}
    parents = _parents_for(earlier, spec[address].type)
    return spec | {address: replace(spec[address], parent=random.choice(parents))} if parents else spec


_EDITS: dict[Callable[[Spec, Random], Spec], int] = {
    _add: 7,
    _remove: 3,
    _setting("label", None, "red", "green", "blue"): 4,
    _setting("tier", None, "gold", "cold"): 1,
    _setting("zone", "a", "b", "c"): 4,
    _setting("create_before_destroy", True, False): 1,
    _rename: 2,
    _change_type: 1,
    _change_parent: 1,
}


def edited(spec: Spec, random: Random) -> Spec:
    for _ in range(random.choice((1, 2, 2, 3))):
        edit = random.choices(list(_EDITS), list(_EDITS.values()))[0] if len(spec) > 1 else _add
        spec = edit(spec, random)
    return spec
