"""Lining up two sequences, in time that stays near their length whatever they hold."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

Pair: TypeAlias = tuple[int, int]  # an old index and a new one
_Runs: TypeAlias = "tuple[int, int, int, _Runs] | None"  # old start, new start, length, the runs before

_BASE_EFFORT = 20_000
_EFFORT_PER_ITEM = 20


def common_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Equal items that keep their order: as many as can be, unless finding them would take too long."""
    shared = set(old) & set(new)
    old_at = [index for index, item in enumerate(old) if item in shared]
    new_at = [index for index, item in enumerate(new) if item in shared]
    old, new = [old[index] for index in old_at], [new[index] for index in new_at]
    pairs = _fewest_edits(old, new)
    if pairs is None:
        pairs = in_order(equal_pairs(old, new))
    return [(old_at[left], new_at[right]) for left, right in pairs]


def equal_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Equal items in any order: the first of a kind with the first, the second with the second."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, item in enumerate(new):
        waiting[item].append(index)
    return [(index, waiting[item].popleft()) for index, item in enumerate(old) if waiting[item]]


def in_order(pairs: Iterable[Pair]) -> list[Pair]:
    """The largest choice of the pairs in which none cross."""
    ends: list[int] = []  # the least new index at which a chain of each length ends
    ranked: list[tuple[int, Pair]] = []
    for pair in sorted(pairs):
        rank = bisect_left(ends, pair[1])
        ends[rank : rank + 1] = [pair[1]]
        ranked.append((rank, pair))
    chain: list[Pair] = []
    for rank, pair in reversed(ranked):
        if rank == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def gaps(pairs: Iterable[Pair], old: range, new: range) -> Iterator[tuple[range, range, Pair | None]]:
    """The unpaired old and new indexes before each pair, and last those after every pair."""
    left, right = old.start, new.start
    for pair in pairs:
        yield range(left, pair[0]), range(right, pair[1]), pair
        left, right = pair[0] + 1, pair[1] + 1
    yield range(left, old.stop), range(right, new.stop), None


def _fewest_edits(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair] | None:
    """Myers' search, given up once its effort is spent. (`difflib` has no such bound.)"""
    effort = _BASE_EFFORT + _EFFORT_PER_ITEM * (len(old) + len(new))
    furthest: dict[int, tuple[int, _Runs]] = {1: (0, None)}  # by diagonal: old index less new index
    edits = 0
    while True:
        for diagonal in range(-edits, edits + 1, 2):
            inserts = diagonal == -edits or (
                diagonal != edits and furthest[diagonal - 1][0] < furthest[diagonal + 1][0]
            )
            start, runs = furthest[diagonal + 1 if inserts else diagonal - 1]
            end = start = start if inserts else start + 1
            while end < len(old) and end - diagonal < len(new) and old[end] == new[end - diagonal]:
                end += 1
            if end > start:
                runs = (start, start - diagonal, end - start, runs)
            if end >= len(old) and end - diagonal >= len(new):
                return _pairs_of(runs)
            furthest[diagonal] = (end, runs)
            effort -= 1 + end - start
            if effort < 0:
                return None
        edits += 1


def _pairs_of(runs: _Runs) -> list[Pair]:
    pairs: list[Pair] = []
    while runs is not None:
        left, right, length, runs = runs
        pairs += [(left + offset, right + offset) for offset in reversed(range(length))]
    return pairs[::-1]
