"""Putting labels in one order, given which must follow which."""

import heapq
from collections.abc import Iterable
from itertools import chain, count

from .syntax import Label, Special

Followers = dict[Label, set[Label]]


def in_order(followers: Followers) -> list[Label]:
    """The least name goes first of those that may. Labels that must follow each other go together."""
    labels = sorted(followers, key=_name)
    number_of = dict(zip(labels, count()))
    after = [[number_of[other] for other in followers[label]] for label in labels]
    order = _least_first(after, range(len(labels)))
    if len(order) < len(labels):
        groups = _cycles(after)
        group_of = {number: least for least, group in groups.items() for number in group}
        between: list[list[int]] = [[] for _ in after]
        for number, least in group_of.items():
            between[least] += [group_of[other] for other in after[number] if group_of[other] != least]
        order = [number for least in _least_first(between, sorted(groups)) for number in groups[least]]
    return [labels[number] for number in order]


def _name(label: Label) -> tuple[str, ...]:
    return label if isinstance(label, Special) else (str(label),)


def _least_first(after: list[list[int]], numbers: Iterable[int]) -> list[int]:
    """Short of any that are in a cycle, or follow one."""
    waiting = [0] * len(after)
    for number in chain.from_iterable(after):
        waiting[number] += 1
    ready = [number for number in numbers if not waiting[number]]
    order: list[int] = []
    while ready:
        order.append(first := heapq.heappop(ready))
        for number in after[first]:
            waiting[number] -= 1
            if not waiting[number]:
                heapq.heappush(ready, number)
    return order


def _cycles(after: list[list[int]]) -> dict[int, list[int]]:
    """The strongly connected components, each under its least number, by Kosaraju's two searches."""
    before: list[list[int]] = [[] for _ in after]
    for number, others in enumerate(after):
        for other in others:
            before[other].append(number)
    numbers = range(len(after))
    unseen = set(numbers)
    finished = [each for number in numbers if number in unseen for each in _reached(number, after, unseen)]
    unseen = set(numbers)
    groups = [sorted(_reached(number, before, unseen)) for number in reversed(finished) if number in unseen]
    return {group[0]: group for group in groups}


def _reached(start: int, edges: list[list[int]], unseen: set[int]) -> list[int]:
    """Depth first, each number after all that it leads to."""
    unseen.remove(start)
    found: list[int] = []
    stack = [(start, iter(edges[start]))]
    while stack:
        for number in stack[-1][1]:
            if number in unseen:
                unseen.remove(number)
                stack.append((number, iter(edges[number])))
                break
        else:
            found.append(stack.pop()[0])
    return found
