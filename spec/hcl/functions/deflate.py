"""gzip, byte for byte as Go writes it.

zlib's output is as valid, but it differs, and `base64gzip` mostly fills an instance's user data: other bytes
would replace every such instance when deed takes it over.
"""

import zlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby
from typing import TypeAlias

_WINDOW = 32_768
_SHORTEST, _LONGEST = 4, 258
_GOOD_ENOUGH, _TRIES, _LAZY_BELOW, _NEAR = 128, 128, 16, 4096
_BLOCK_TOKENS = 16_384

# RFC 1951's tables.
_LENGTH_BITS = [0] * 8 + [bits for bits in range(1, 6) for _ in range(4)] + [0]
_DISTANCE_BITS = [0, 0] + [bits for bits in range(14) for _ in range(2)]
_LENGTH_STARTS = [*accumulate((1 << bits for bits in _LENGTH_BITS[:-2]), initial=3), _LONGEST]
_DISTANCE_STARTS = list(accumulate((1 << bits for bits in _DISTANCE_BITS[:-1]), initial=1))
_FIXED_LITERALS = dict(enumerate([8] * 144 + [9] * 112 + [7] * 24 + [8] * 8))
_FIXED_DISTANCES = dict.fromkeys(range(30), 5)
_LENGTHS_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)

_Symbol: TypeAlias = tuple[int, str]  # with its extra bits
_Token: TypeAlias = tuple[_Symbol, _Symbol | None]  # a literal, or a length and a distance


def gzipped(data: bytes) -> bytes:
    out, tokens, start = _Bits(), [], 0
    for token, end, floor in _tokens(data):
        tokens.append(token)
        if len(tokens) == _BLOCK_TOKENS or end == len(data):
            coded = _coded_block([*tokens, ((256, ""), None)])
            if start >= floor and end - start < 1 << 16 and (end - start + 5) * 8 < coded[1]:
                out.stored(data[start:end])
            else:
                out.write(coded[0])
            tokens, start = [], end
    out.stored(b"")  # OpenTofu flushes before it closes
    out.stored(b"", is_last=True)
    trailer = zlib.crc32(data).to_bytes(4, "little") + len(data).to_bytes(4, "little")
    return b"\x1f\x8b\x08\0\0\0\0\0\0\xff" + out.done + trailer


def _bits(value: int, count: int) -> str:
    """In the order of the stream, which is the lowest first."""
    return f"{value:0{count}b}"[::-1] if count else ""


class _Bits:
    def __init__(self) -> None:
        self.done, self._pending = bytearray(), ""

    def write(self, bits: str) -> None:
        bits = self._pending + bits
        whole = len(bits) // 8
        self.done += int(bits[: whole * 8][::-1] or "0", 2).to_bytes(whole, "little")
        self._pending = bits[whole * 8 :]

    def stored(self, data: bytes, *, is_last: bool = False) -> None:
        self.write(_bits(is_last, 3))
        self.write("0" * (-len(self._pending) % 8) + _bits(len(data), 16) + _bits(len(data) ^ 0xFFFF, 16))
        self.done += data


def _tokens(data: bytes) -> Iterator[tuple[_Token, int, int]]:
    """Each with where it ends, and where the data that Go still holds starts."""
    hashes = [
        (int.from_bytes(data[at : at + 4]) * 0x1E35A7BD & 0xFFFFFFFF) >> 15 for at in range(len(data) - 3)
    ]
    places: dict[int, list[int]] = defaultdict(list)
    for at, digest in enumerate(hashes):
        places[digest].append(at)

    def floor_at(at: int) -> int:
        slides = (at + _SHORTEST + _LONGEST - 1) // _WINDOW - 1
        return max(0, min(slides, (len(data) - 1) // _WINDOW - 1)) * _WINDOW

    def match_at(at: int) -> tuple[int, int]:
        best, most = (0, 0), min(_LONGEST, len(data) - at)
        chain = places[hashes[at]] if at < len(hashes) else []
        end, lowest = bisect_right(chain, at - 1), max(at - _WINDOW, floor_at(at))
        for earlier in reversed(chain[max(end - _TRIES, 0) : end]):
            if earlier < lowest or best[0] >= min(_GOOD_ENOUGH, most):
                break
            if data[earlier + best[0]] == data[at + best[0]]:
                differing = int.from_bytes(data[earlier : earlier + most]) ^ int.from_bytes(
                    data[at : at + most]
                )
                length = most - (differing.bit_length() + 7) // 8
                if length > best[0] and length >= _SHORTEST + (at - earlier > _NEAR):
                    best = length, at - earlier
        return best

    at, found = 0, (0, 0)
    while at < len(data):
        length, distance = found
        found = match_at(at + 1) if length < _LAZY_BELOW else (0, 0)
        if length and found[0] <= length:
            symbols = (
                _symbol(length, _LENGTH_STARTS, _LENGTH_BITS, 257),
                _symbol(distance, _DISTANCE_STARTS, _DISTANCE_BITS, 0),
            )
            yield symbols, at + length, floor_at(at + 1)
            at += length
            found = match_at(at)
        else:
            yield ((data[at], ""), None), at + 1, floor_at(at + 1)
            at += 1


def _symbol(amount: int, starts: list[int], extra_bits: list[int], first: int) -> _Symbol:
    at = bisect_right(starts, amount) - 1
    return first + at, _bits(amount - starts[at], extra_bits[at])


def _coded_block(tokens: list[_Token]) -> tuple[str, int]:
    """With fixed codes or its own, whichever Go reckons shorter, and that reckoning."""
    literals = Counter(literal[0] for literal, _ in tokens)
    used_distances = Counter(distance[0] for _, distance in tokens if distance)
    own = _code_lengths(literals, 15), _code_lengths(used_distances or {0: 1}, 15)
    choices = []
    for header, lengths in (("010", (_FIXED_LITERALS, _FIXED_DISTANCES)), ("001" + _header(*own), own)):
        literal_codes, distance_codes = map(_codes, lengths)
        bits = header + "".join(
            [
                literal_codes[literal[0]]
                + literal[1]
                + (distance_codes[distance[0]] + distance[1] if distance else "")
                for literal, distance in tokens
            ]
        )
        choices.append((bits, len(bits) + (0 if used_distances else lengths[1][0])))
    return min(choices, key=lambda choice: choice[1])


def _header(literals: Mapping[int, int], distances: Mapping[int, int]) -> str:
    lengths = [each.get(symbol, 0) for each in (literals, distances) for symbol in range(max(each) + 1)]
    runs = [each for length, same in groupby(lengths) for each in _run(length, len(list(same)))]
    own = _code_lengths(Counter(symbol for symbol, _ in runs), 7)
    count, codes = max(4, *(_LENGTHS_ORDER.index(symbol) + 1 for symbol in own)), _codes(own)
    sizes = _bits(max(literals) - 256, 5) + _bits(max(distances), 5) + _bits(count - 4, 4)
    table = [_bits(own.get(symbol, 0), 3) for symbol in _LENGTHS_ORDER[:count]]
    return "".join([sizes, *table, *(codes[symbol] + extra for symbol, extra in runs)])


def _run(length: int, count: int) -> Iterator[_Symbol]:
    if length:
        yield length, ""
        count -= 1
    while count >= 3:
        symbol, least, most, bits = (
            (16, 3, 6, 2) if length else (18, 11, 138, 7) if count >= 11 else (17, 3, 10, 3)
        )
        yield symbol, _bits(min(count, most) - least, bits)
        count -= min(count, most)
    yield from [(length, "")] * count


def _code_lengths(counts: Mapping[int, int], longest: int) -> dict[int, int]:
    """Package-merge, where a package goes before a symbol of the same weight."""
    if len(counts) <= 2:
        return dict.fromkeys(counts, 1)
    leaves = sorted((count, 1, (symbol,)) for symbol, count in counts.items())
    row: list[tuple[int, int, tuple[int, ...]]] = list(leaves)
    for _ in range(min(longest, len(counts) - 1) - 1):
        packages = [
            (one[0] + other[0], 0, one[2] + other[2]) for one, other in zip(row[::2], row[1::2], strict=False)
        ]
        row = sorted([*packages, *leaves], key=lambda item: item[:2])
    return Counter(symbol for _, _, symbols in row[: 2 * len(counts) - 2] for symbol in symbols)


def _codes(lengths: Mapping[int, int]) -> dict[int, str]:
    codes, code, last = {}, 0, 0
    for length, symbol in sorted((length, symbol) for symbol, length in lengths.items()):
        code <<= length - last
        codes[symbol], code, last = f"{code:0{length}b}", code + 1, length
    return codes
