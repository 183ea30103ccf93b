"""The recorded dependencies that no reference accounts for, as `$depends_on` says them.

A state names whole declarations, and indirect ones too, so reading one instance accounts for its siblings.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from ..address import Address, address_steps, format_address


class Ordering:
    def __init__(
        self,
        recorded: Mapping[Address, frozenset[Address]],
        families: Mapping[Address, str],
        nameable: Collection[Address],
    ) -> None:
        self._recorded, self._families, self._nameable = recorded, families, nameable
        self._containers = {address: address_steps(address)[:-1] for address in nameable}
        self._sizes = Counter(
            steps[:end] for steps in self._containers.values() for end in range(1, len(steps) + 1)
        )
        self._direct: dict[frozenset[Address], dict[str, list[Address]]] = {}

    def unexplained(self, address: Address, read: Iterable[Address]) -> list[Address]:
        needs = self._recorded[address]
        if needs not in self._direct:
            self._direct[needs] = self._direct_families(needs)
        explained = {self._families.get(each) for each in read}
        return sorted(
            each for family, named in self._direct[needs].items() if family not in explained for each in named
        )

    def _direct_families(self, needs: frozenset[Address]) -> dict[str, list[Address]]:
        indirect = set[Address]().union(*{self._recorded.get(each, frozenset()) for each in needs})
        members: dict[str, list[Address]] = defaultdict(list)
        for address in needs - indirect:
            if address in self._nameable:
                members[self._families[address]].append(address)
        return {family: self._shortest(each) for family, each in members.items()}

    def _shortest(self, members: list[Address]) -> list[Address]:
        """Their container, if it holds them and nothing else."""
        container, *others = {self._containers[address] for address in members}
        is_whole = not others and self._sizes[container] == len(members) > 1
        return [format_address(container)] if is_whole else members
