"""Ordering and reachability over things that wait for one another."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def reachable(start: Iterable[Key], neighbours: Callable[[Key], Iterable[Key]]) -> set[Key]:
    """The start, and all that can be reached from it."""
    seen = set(start)
    frontier = list(seen)
    while frontier:
        for key in neighbours(frontier.pop()):
            if key not in seen:
                seen.add(key)
                frontier.append(key)
    return seen


def reversed_edges(waits_for: Mapping[Key, Iterable[Key]]) -> dict[Key, list[Key]]:
    """Who waits for each key. Edges to anything that is not a key are dropped."""
    waiters: dict[Key, list[Key]] = {key: [] for key in waits_for}
    for key, others in waits_for.items():
        for other in others:
            if other in waiters:
                waiters[other].append(key)
    return waiters


class Frontier:
    """Hands out the numbers 0 to n-1, each once all that it waits for is done; the lowest first."""

    def __init__(self, waits_for: list[set[int]]) -> None:
        self._waiting = [len(others) for others in waits_for]
        self._waiters = reversed_edges(dict(enumerate(waits_for)))
        self._ready = [number for number, count in enumerate(self._waiting) if not count]

    @classmethod
    def of(cls, waits_for: Mapping[Key, Iterable[Key]]) -> "Frontier":
        """Numbers the keys in the mapping's order, and ignores edges to anything else."""
        numbers = {key: number for number, key in enumerate(waits_for)}
        return cls([{numbers[key] for key in others if key in numbers} for others in waits_for.values()])

    @property
    def has_ready(self) -> bool:
        return bool(self._ready)

    def take(self) -> int | None:
        return heapq.heappop(self._ready) if self._ready else None

    def done(self, number: int) -> None:
        for waiter in self._waiters[number]:
            self._waiting[waiter] -= 1
            if not self._waiting[waiter]:
                heapq.heappush(self._ready, waiter)


def in_order(waits_for: Mapping[Key, Iterable[Key]]) -> list[Key]:
    """Dependency order, with ties in the mapping's order. Keys on or behind a cycle are left out."""
    keys, frontier, order = list(waits_for), Frontier.of(waits_for), []
    while (number := frontier.take()) is not None:
        order.append(keys[number])
        frontier.done(number)
    return order


def find_cycle(waits_for: Mapping[Key, Iterable[Key]]) -> list[Key]:
    """One loop, with its first key repeated at the end; or nothing."""
    stuck = waits_for.keys() - in_order(waits_for)
    trail: dict[Key, int] = {}
    key = next((key for key in waits_for if key in stuck), None)
    while key is not None and key not in trail:
        trail[key] = len(trail)
        key = next(other for other in waits_for[key] if other in stuck)
    return [] if key is None else [*list(trail)[trail[key] :], key]
