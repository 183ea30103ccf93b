"""What `moved` and `removed` mean for the records that there are."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ....domain.address import Address, address_steps, format_address
from ....domain.config.nodes import Refactoring
from ....domain.values.value import ValuePath
from ..config.addresses import is_module, steps_of
from ..config.blocks import Endpoint, Key, Module, ModuleCall, Moved, Resource
from ..config.tree import ModuleTree
from ..errors import Pos, error_at, position_of
from .instances import ModuleInstance


class _Statement(NamedTuple):
    module: tuple[str, ...]  # it holds in every instance of this module
    old: Endpoint
    new: Endpoint
    takes_all: bool  # all instances of a block, each keeping its key
    pos: Pos


def _names(endpoint: Endpoint) -> tuple[str, ...]:
    return tuple([name for name, _ in endpoint])


def _address(endpoint: Endpoint) -> Address:
    return format_address(steps_of(endpoint))


def _takes_all(moved: Moved) -> bool:
    return moved.old[-1][1] is None and moved.new[-1][1] is None


def check_refactoring(root: ModuleInstance) -> None:
    for module in dict.fromkeys(tree.module for tree in root.tree.walk()):
        _refuse_ambiguity(module)
    for instance in root.walk():
        for moved in instance.tree.module.moved:
            if _is_declared(instance, moved.old, is_whole=_takes_all(moved)):
                what = f"{instance.prefix}{_address(moved.old)} is moved, and is still declared"
                raise error_at(moved.pos, what, "Remove one of the two.")
    for tree in root.tree.walk():
        for removed in tree.module.removed:
            if len(_blocks_along(tree, removed.old)) == len(removed.old):
                raise error_at(
                    removed.pos,
                    f"{_address(removed.old)} is removed, and is still declared",
                    "Delete its block.",
                )


def _refuse_ambiguity(module: Module) -> None:
    by_old: dict[Endpoint, Moved] = {}
    by_new: dict[Endpoint, Moved] = {}
    for moved in module.moved:
        for other in (by_old.setdefault(moved.old, moved), by_new.setdefault(moved.new, moved)):
            if (other.old, other.new) != (moved.old, moved.new):
                raise error_at(
                    moved.pos,
                    "these two moves have the same from or the same to",
                    "Chain them, or keep one.",
                    also=[other.pos],
                )
    while by_old:
        start, moved = by_old.popitem()
        while moved.new in by_old:
            moved = by_old.pop(moved.new)
        if moved.new == start:
            raise error_at(moved.pos, "these moves go round in a circle", "Remove the oldest of them.")


def _is_declared(module: ModuleInstance, endpoint: Endpoint, *, is_whole: bool) -> bool:
    (name, key), rest = endpoint[0], endpoint[1:]
    if (expansion := module.block_named(name)) is None:
        return False
    instance = (expansion.instances() or {}).get(key)
    if not rest:
        return is_whole or instance is not None
    return isinstance(instance, ModuleInstance) and _is_declared(instance, rest, is_whole=is_whole)


def _blocks_along(tree: ModuleTree, endpoint: Endpoint) -> list[Resource | ModuleCall]:
    """The blocks that its names lead through, for as far as they are declared."""
    blocks: list[Resource | ModuleCall] = []
    for name, _ in endpoint:
        child = tree.children.get(name.removeprefix("module.")) if name.startswith("module.") else None
        if (block := child.call if child else tree.module.resources.get(name)) is None:
            break
        blocks.append(block)
        tree = child or tree
    return blocks


def _endpoint_of(steps: ValuePath, type: str) -> Endpoint | None:
    """A key and a name look alike in an address, so the record's type tells them apart."""
    match steps:
        case [first, str(name), *key] if first == type and len(key) < 2:
            return ((f"{type}.{name}", key[0] if key else None),)
        case ["module", str(name), _, *_]:
            for key, rest in ((None, steps[2:]), (steps[2], steps[3:])):
                if inner := _endpoint_of(rest, type):
                    return ((f"module.{name}", key), *inner)
    return None


def refactoring_of(root: ModuleTree, recorded: Mapping[Address, str], within: ValuePath = ()) -> Refactoring:
    """`recorded` has the type of each managed record. A move whose target is taken is not made."""
    places = {
        at: found
        for at, type in recorded.items()
        if (steps := address_steps(at))[: len(within)] == within
        if (found := _endpoint_of(steps[len(within) :], type))
    }
    mover = _Mover(root, list(places.values()))
    forgotten = {
        (*(f"module.{name}" for name in tree.path), *_names(each.old))
        for tree in root.walk()
        for each in tree.module.removed
        if not each.destroy
    }
    moves, forgets, notes = {}, [], list[str]()
    for address, place in sorted(places.items()):
        end, pos = mover.destination(place, notes)
        if any(_names(end)[:length] in forgotten for length in range(1, len(end) + 1)):
            forgets.append(address)
        elif pos is not None and end != place:
            moves[address] = format_address((*within, *steps_of(end)))
    return Refactoring(moves, tuple(forgets), tuple(notes))


def _blocked(pos: Pos, old: Endpoint, new: Endpoint) -> str:
    return f"{position_of(pos)}: {_address(old)} is not moved, since {_address(new)} is taken"


class _Mover:
    def __init__(self, root: ModuleTree, places: list[Endpoint]) -> None:
        self._root = root
        self._by_old: dict[tuple[str, ...], list[_Statement]] = {}
        # What statements name, by its names: for each mention, the keys that it has, by level.
        self._mentioned: dict[tuple[str, ...], list[dict[int, Key]]] = {}
        for tree in root.walk():
            module = tuple(f"module.{name}" for name in tree.path)
            for each in tree.module.moved:
                statement = _Statement(module, each.old, each.new, _takes_all(each), each.pos)
                self._by_old.setdefault(module + _names(each.old), []).append(statement)
                for endpoint in (each.old, each.new):
                    self._mention(statement, endpoint)
        self._instances = {place[:length] for place in places for length in range(1, len(place) + 1)}
        self._resources = {(*place[:-1], place[-1][0]) for place in places}
        self._claimed: set[Endpoint] = set()

    def _mention(self, statement: _Statement, endpoint: Endpoint) -> None:
        """To name a resource is to name its module too."""
        names = statement.module + _names(endpoint)
        keyed = endpoint if is_module(endpoint) and not statement.takes_all else endpoint[:-1]
        keys = {at: key for at, (_, key) in enumerate(keyed, len(statement.module))}
        for each in (names,) if is_module(endpoint) else (names, names[:-1]):
            self._mentioned.setdefault(each, []).append(keys)

    def _is_mentioned(self, place: Endpoint) -> bool:
        written = self._mentioned.get(_names(place), ())
        return any(all(place[at][1] == key for at, key in keys.items()) for keys in written)

    def destination(self, start: Endpoint, notes: list[str]) -> tuple[Endpoint, Pos | None]:
        place, pos = start, None
        implied, used = list(self._implied(start)), set()
        while step := next((each for each in self._steps(place, implied) if each[0] not in used), None):
            statement, prefix = step
            used.add(statement)
            is_whole_resource = statement.takes_all and not is_module(prefix)
            if (
                (*prefix[:-1], prefix[-1][0]) in self._resources
                if is_whole_resource
                else prefix in self._instances
            ):
                notes.append(_blocked(statement.pos, place, prefix))
            else:
                place, pos = prefix + place[len(statement.module) + len(statement.old) :], statement.pos
        if place in self._claimed and pos is not None:
            notes.append(_blocked(pos, start, place))
            return start, None
        self._claimed.add(place)
        return place, pos

    def _steps(self, place: Endpoint, implied: list[_Statement]) -> Iterator[tuple[_Statement, Endpoint]]:
        """Each statement that applies, the most exact first, with what it makes of the start of the place."""
        names = _names(place)
        for length in range(len(place), 0, -1):
            own = [each for each in implied if len(each.old) == length]
            for each in sorted(
                [*self._by_old.get(names[:length], ()), *own], key=lambda each: each.takes_all
            ):
                outer, inner = place[: len(each.module)], place[len(each.module) : length]
                if inner == each.old:
                    yield each, outer + each.new
                elif each.takes_all and inner[:-1] == each.old[:-1]:
                    yield each, (*outer, *each.new[:-1], (each.new[-1][0], inner[-1][1]))

    def _implied(self, place: Endpoint) -> Iterator[_Statement]:
        """When a block gains or loses `count`, its only instance and its first are the same object."""
        for at, block in enumerate(_blocks_along(self._root, place)):
            (name, key), kind = place[at], block.repetition and block.repetition.kind
            wanted = 0 if kind == "count" else None
            if (
                kind != "for_each"
                and key in (None, 0)
                and key != wanted
                and not self._is_mentioned(place[: at + 1])
            ):
                yield _Statement((), place[: at + 1], (*place[:at], (name, wanted)), False, block.pos)
