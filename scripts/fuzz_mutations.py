"""Ways to change an input: as bytes, as tokens, and as a tree of data."""

import re
from collections.abc import Sequence
from random import Random
from typing import Any

_TOKEN = re.compile(rb'"[^"\n]*"|[\w$#]+|\s+|.', re.DOTALL)
_AWKWARD = [
    *(b"\0", b"\r", b"\r\n", b"\n", b"\t", b" ", b"\\", b'"', b"\xff", b"\xff\xfe", b"\x1b[2J", b"-", b"0"),
    *(each.encode() for each in ("\ufeff", "é", "\u2028", "\u0663", "²", "😀", "\xa0", "\\ud800")),
    *(
        b"9" * 20,
        b"9" * 3999,
        b"9" * 5000,
        b"0x" + b"f" * 3900,
        b"1e99999",
        b"1e-99999",
        b"1e" + b"9" * 20,
        b"NaN",
    ),
]
_REPEATS = (*(2, 2, 2, 3, 3, 5, 10, 30) * 5, 100, 100, 480, 480, 1100, 20_000)
_BRACKETS = [(b"[", b"]"), (b"(", b")"), (b"{a: ", b"}"), (b'{"a":', b"}"), (b'"\\(', b')"'), (b"\x91", b"")]


def mutated(random: Random, data: bytes, others: Sequence[bytes], words: Sequence[bytes]) -> bytes:
    for _ in range(random.choice((1, 1, 1, 2, 2, 4))):
        if len(data) > 20_000:
            break
        by_byte = random.random() < 0.2
        parts = [bytes([byte]) for byte in data] if by_byte else _TOKEN.findall(data)
        start = random.randint(0, len(parts))
        end = start + random.choice((0, 1, 1, 1, 2, 4, 12))
        old = b"".join(parts[start:end])
        data = b"".join([*parts[:start], _replacement(random, old, parts, others, words), *parts[end:]])
    return data


def _replacement(
    random: Random, old: bytes, parts: list[bytes], others: Sequence[bytes], words: Sequence[bytes]
) -> bytes:
    match random.randrange(12):
        case 0:
            return b""
        case 1:
            return random.randbytes(len(old) or 1)
        case 2:
            return random.choice(_AWKWARD)
        case 3:
            return (old or random.choice(words)) * random.choice(_REPEATS)
        case 4:
            (opening, closing), depth = random.choice(_BRACKETS), random.choice(_REPEATS)
            return opening * depth + old + closing * depth
        case 5 | 6:
            other = _TOKEN.findall(random.choice(others))
            start = random.randint(0, len(other))
            return b"".join(other[start : start + random.choice((1, 3, 8, 40))])
        case 7 | 8:
            # A name for a name, or a string for a string, usually still parses.
            alike = [part for part in parts if _class_of(part) == _class_of(old)]
            return random.choice(alike or words)
        case _:
            return random.choice(words)


def _class_of(token: bytes) -> tuple[bool, bool, bool]:
    return token[:1].isalpha(), token[:1].isdigit(), token[:1] == b'"'


def mutated_tree(random: Random, tree: Any, values: Sequence[Any]) -> Any:
    """A copy in which one part is replaced, dropped, repeated or nested."""
    if isinstance(tree, dict | list) and tree and random.random() < 0.9:
        copy: Any = tree.copy()
        place = random.choice(list(tree)) if isinstance(tree, dict) else random.randrange(len(tree))
        match random.randrange(12):
            case 0:
                del copy[place]
            case 1 if isinstance(copy, list):
                copy.append(mutated_tree(random, tree[place], values))
            case 1:
                copy[random.choice(("", "type", "value", "é", b"id", 1, None))] = tree[place]
            case _:
                copy[place] = mutated_tree(random, tree[place], values)
        return copy
    if random.random() < 0.1:
        for _ in range(random.choice((1, 1, 2, 90, 400))):
            tree = [tree]
        return tree
    return random.choice(values)
