"""Putting labels in one order, given which must follow which."""

import heapq

from .syntax import Label, Special

Followers = dict[Label, set[Label]]


def in_order(followers: Followers) -> list[Label]:
    """The least name goes first of those that may. Labels that must follow each other go together."""
    groups = [sorted(group, key=_name) for group in _cycles(followers)]
    groups.sort(key=lambda group: _name(group[0]))
    number_of = {label: number for number, group in enumerate(groups) for label in group}
    after = [
        {number_of[other] for label in group for other in followers[label]} - {number}
        for number, group in enumerate(groups)
    ]
    waiting = [0] * len(groups)
    for numbers in after:
        for number in numbers:
            waiting[number] += 1
    ready = [number for number, count in enumerate(waiting) if not count]
    order: list[Label] = []
    while ready:
        first = heapq.heappop(ready)
        order += groups[first]
        for number in after[first]:
            waiting[number] -= 1
            if not waiting[number]:
                heapq.heappush(ready, number)
    return order


def _name(label: Label) -> tuple[str, ...]:
    return label if isinstance(label, Special) else (str(label),)


def _cycles(followers: Followers) -> list[list[Label]]:
    """The strongly connected components, by Kosaraju's two searches."""
    leaders: Followers = {label: set() for label in followers}
    for label, others in followers.items():
        for other in others:
            leaders[other].add(label)
    unseen = set(followers)
    finished = [each for label in followers for each in _reached(label, followers, unseen)]
    unseen = set(followers)
    return [group for label in reversed(finished) if (group := _reached(label, leaders, unseen))]


def _reached(start: Label, edges: Followers, unseen: set[Label]) -> list[Label]:
    """Depth first, each label after all that it leads to."""
    if start not in unseen:
        return []
    unseen.remove(start)
    found: list[Label] = []
    stack = [(start, iter(edges[start]))]
    while stack:
        label = next((each for each in stack[-1][1] if each in unseen), None)
        if label is None:
            found.append(stack.pop()[0])
        else:
            unseen.remove(label)
            stack.append((label, iter(edges[label])))
    return found
