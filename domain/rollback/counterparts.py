"""Which of today's records stands for each earlier one."""

from collections.abc import Callable, Iterator, Mapping

from ..address import Address
from ..records.object_identity import ObjectOwners
from ..records.record import Record

Pairs = dict[Address, Address]  # the earlier address, and today's


def by_resource(then: Mapping[Address, Record], today: Mapping[Address, Record]) -> Pairs:
    addresses = {record.identity.id: address for address, record in today.items()}
    return {at: addresses[each.identity.id] for at, each in then.items() if each.identity.id in addresses}


def holds_object_of(now: Record, earlier: Record) -> bool:
    return (now.identity.id, now.metadata.origin) == (earlier.identity.id, earlier.metadata.origin)


def counterparts(
    then: Mapping[Address, Record],
    today: Mapping[Address, Record],
    is_released: Callable[[Record], bool],
    is_foreign: Callable[[Record], bool],
) -> tuple[Pairs, set[Address]]:
    """The pairs, and the earlier addresses of those that the provider would call one object.

    The strongest tie wins: the very object, then one of the same name, the same resource, the same address.
    An earlier object that `is_released` can be taken back, and one of today's that `is_foreign` is let go.
    """
    pairs: Pairs = {}
    taken: set[Address] = set()

    def pair(candidates: Iterator[tuple[Address, Address]]) -> None:
        for earlier, now in candidates:
            if earlier not in pairs and now not in taken:
                pairs[earlier] = now
                taken.add(now)

    resources = by_resource(then, today)
    pair((at, now) for at, now in resources.items() if _has_among_its_objects(today[now], then[at]))
    exact = set(pairs)
    owners = ObjectOwners(each for at, each in today.items() if at not in taken)
    pair(
        (at, now)
        for at, record in then.items()
        if at not in pairs and record.current and record.metadata.mode == "managed"
        for now in sorted(owners.of(record.current), key=lambda now: (now != resources.get(at), now))
        if _is_current(record, today[now]) and not (today[now].metadata.adopted and is_released(record))
    )
    namesakes = pairs.keys() - exact
    pair((at, now) for at, now in resources.items() if not is_foreign(today[now]))
    pair(
        (at, at)
        for at, record in then.items()
        if at in today and at not in pairs and not is_foreign(today[at]) and not is_released(record)
    )
    return pairs, namesakes


def _has_among_its_objects(now: Record, earlier: Record) -> bool:
    return earlier.metadata.origin in (now.metadata.origin, *(each.origin for each in now.deposed.values()))


def _is_current(earlier: Record, now: Record) -> bool:
    """A deposed object of the same name is on its way out."""
    owner = ObjectOwners(())
    if now.current:
        owner.add(now.address, now.current)
    return earlier.current is not None and bool(owner.of(earlier.current))
