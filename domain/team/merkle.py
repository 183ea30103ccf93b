"""The Merkle tree of RFC 6962, whose leaves are the hashes of the chain's links."""

import hashlib
from collections.abc import Callable, Iterable, Sequence

# The root of the leaves from the first number up to the second, if it is at hand. A leaf's always is.
Known = Callable[[int, int], bytes | None]


def leaf_hash(link_hash: str) -> bytes:
    return hashlib.sha256(b"\0" + bytes.fromhex(link_hash)).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()


def root_of(leaves: Iterable[bytes]) -> bytes:
    """In one pass, holding only the roots of the whole subtrees so far."""
    roots: list[bytes] = []
    for count, node in enumerate(leaves, 1):
        while count % 2 == 0:
            node, count = node_hash(roots.pop(), node), count // 2
        roots.append(node)
    root = roots.pop() if roots else hashlib.sha256().digest()
    while roots:
        root = node_hash(roots.pop(), root)
    return root


def subtree_root(known: Known, start: int, end: int) -> bytes:
    if (root := known(start, end)) is not None:
        return root
    middle = start + _left_size(end - start)
    return node_hash(subtree_root(known, start, middle), subtree_root(known, middle, end))


def inclusion_path(root_between: Callable[[int, int], bytes], index: int, size: int) -> list[bytes]:
    """The siblings on the way from a leaf to the root."""
    return [root_between(*sibling) for sibling, _ in _descent(index, size)][::-1]


def root_by_path(leaf: bytes, index: int, size: int, path: Sequence[bytes]) -> bytes | None:
    """None if the path cannot be that of such a leaf."""
    sides = [is_left for _, is_left in _descent(index, size)][::-1]
    if not 0 <= index < size or len(sides) != len(path):
        return None
    for is_left, sibling in zip(sides, path, strict=True):
        leaf = node_hash(sibling, leaf) if is_left else node_hash(leaf, sibling)
    return leaf


def _descent(index: int, size: int) -> Iterable[tuple[tuple[int, int], bool]]:
    """From the root down, each sibling's range of leaves, and whether it lies to the left."""
    start, end = 0, size
    while end - start > 1:
        middle = start + _left_size(end - start)
        if index < middle:
            yield (middle, end), False
            end = middle
        else:
            yield (start, middle), True
            start = middle


def _left_size(size: int) -> int:
    """The largest power of two that is less."""
    return 1 << (size - 1).bit_length() - 1
