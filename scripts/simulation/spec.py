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
    size: int | None = None
    create_before_destroy: bool = False
    moved_from: str | tuple[str, ...] | None = None  # several are a chain, oldest first
    tags: tuple[tuple[str, str], ...] = ()
    ignores_owner: bool = False  # its tag of that name
    trigger: tuple[str, str] | None = None  # an address, and the path within it or ""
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
            "size": each.size,
            "$from": each.moved_from,
            "$import": each.import_id,
            "tags": dict(each.tags) or None,
            "$lifecycle: create_before_destroy": each.create_before_destroy or None,
            "$lifecycle: ignore_changes": ["tags.Owner"] if each.ignores_owner else None,
        }
        fields = [f"{key}: {json.dumps(value)}" for key, value in plain.items() if value is not None]
        fields += [f"parent: {each.parent}.id"] if each.parent else []
        fields += [f"$lifecycle: replace_triggered_by: [{''.join(each.trigger)}]"] if each.trigger else []
        body = f"$sim.#Resource.{each.type} & {{{', '.join(fields)}}}"
        module, _, label = address.partition(".")
        if each.waits_for:
            lines.append(f"{module}: {{if {each.waits_for}.serial > 0 {{{label}: {body}}}}}")
        else:
            lines.append(f"{module}: {label}: {body}" if label else f"{address}: {body}")
    first = next(iter(spec), None)
    lines.append(f"first: pravo.#Output & {{value: {f'{first}.id' if first else 0}}}")
    return "\n".join([*lines, ""])


def renamed(spec: Spec, moves: dict[str, str]) -> Spec:
    def follow(address: str | None) -> str | None:
        return address and moves.get(address, address)

    return {
        moves.get(at, at): replace(
            each,
            parent=follow(each.parent),
            waits_for=follow(each.waits_for),
            trigger=each.trigger and (moves.get(each.trigger[0], each.trigger[0]), each.trigger[1]),
        )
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
    return {
        address: replace(each, trigger=None) if each.trigger and each.trigger[0] in gone else each
        for address, each in spec.items()
        if address not in gone
    }


def _setting(name: str, *choices: object) -> Callable[[Spec, Random], Spec]:
    def edit(spec: Spec, random: Random) -> Spec:
        address = random.choice(list(spec))
        others = [each for each in choices if each != getattr(spec[address], name)]
        return spec | {address: replace(spec[address], **{name: random.choice(others)})}

    return edit


def _rename(spec: Spec, random: Random) -> Spec:
    old, new = random.choice(_unconditional(spec)), fresh_address(random)
    older = spec[old].moved_from
    chain = (older, old) if isinstance(older, str) and older not in spec and older != new else old
    moved = replace(spec[old], moved_from=chain if random.random() < 0.8 else None, import_id=None)
    return spec if new in spec else renamed(_without_moves_from(spec, old) | {old: moved}, {old: new})


def _without_moves_from(spec: Spec, *addresses: str) -> Spec:
    """Only one resource may say that it was at an address."""

    def names_one(old: str | tuple[str, ...] | None) -> bool:
        return not set(addresses).isdisjoint((old,) if isinstance(old, str) else old or ())

    return {
        at: replace(each, moved_from=None) if names_one(each.moved_from) else each
        for at, each in spec.items()
    }


def _rotate(spec: Spec, random: Random) -> Spec:
    """Two resources change places, or three go round."""
    plain = _unconditional(spec)
    chosen = random.sample(plain, min(len(plain), random.choice((2, 2, 3))))
    if len(chosen) < 2:
        return spec
    moved = {at: replace(spec[at], moved_from=at, import_id=None) for at in chosen}
    moves = dict(zip(chosen, [*chosen[1:], chosen[0]], strict=True))
    return renamed(_without_moves_from(spec, *chosen) | moved, moves)


def _add_trigger(spec: Spec, random: Random) -> Spec:
    address = random.choice(list(spec)[1:])
    earlier = [at for at in list(spec)[: list(spec).index(address)] if not spec[at].waits_for]
    trigger = random.choice(earlier), random.choice(("", ".id", ".zone", ".tier"))
    return spec | {address: replace(spec[address], trigger=trigger)}


def _change_type(spec: Spec, random: Random) -> Spec:
    leaves = [at for at in spec if all(each.parent != at for each in spec.values())]
    address = random.choice(leaves)
    was = spec[address]
    type_name = "sim_bucket_v2" if was.type == "sim_bucket" else random.choice(("sim_bucket", "sim_network"))
    changed = spec | {address: replace(was, type=type_name, parent=None, import_id=None)}
    is_movable = TYPES[type_name].api == TYPES[was.type].api and not was.waits_for
    if is_movable and (new := fresh_address(random)) not in spec and random.random() < 0.6:
        return renamed(
            _without_moves_from(changed, address) | {address: replace(changed[address], moved_from=address)},
            {address: new},
        )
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
    _setting("size", None, None, 2, 3): 2,
    _setting("zone", "a", "b", "c"): 4,
    _setting("create_before_destroy", True, False): 1,
    _setting("tags", (), (("Owner", "ann"),), (("Owner", "bob"), ("Team", "ops"))): 1,
    _setting("ignores_owner", True, False): 1,
    _add_trigger: 2,
    _rotate: 1,
    _rename: 2,
    _change_type: 1,
    _change_parent: 1,
}


def edited(spec: Spec, random: Random) -> Spec:
    for _ in range(random.choice((1, 2, 2, 3))):
        edit = random.choices(list(_EDITS), list(_EDITS.values()))[0] if len(spec) > 1 else _add
        spec = edit(spec, random)
    return spec
