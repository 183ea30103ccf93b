"""What the fuzzer asks of a parser."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from deed.domain.errors import DeedError
from deed.providers.plugin.wire import Malformed
from fuzz_mutations import mutated


class Target:
    seeds: Sequence[bytes] = ()
    words: Sequence[bytes] = ()

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def parse(self, data: bytes) -> None:
        raise NotImplementedError

    def accepts(self, data: bytes) -> bool:
        """Anything raised here is a find."""
        try:
            self.parse(data)
        except (DeedError, Malformed) as error:
            assert str(error)
            return False
        return True

    def next_input(self, random: Random, kept: Sequence[bytes]) -> bytes:
        return mutated(random, random.choice(kept), kept, self.words)


def words_of(text: str) -> list[bytes]:
    return [word.replace("␣", " ").encode() for word in text.split()]
