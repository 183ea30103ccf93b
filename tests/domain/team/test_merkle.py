"""Roots and paths agree with pymerkle, an independent implementation of RFC 6962's tree."""

import hashlib
from types import SimpleNamespace

import pytest
from deed.domain.team.merkle import leaf_hash, root_by_path, root_of
from deed.store import tables
from deed.store.link_tree import LinkTree
from deed.store.projections import Projections
from pymerkle import InmemoryTree

LINKS = [hashlib.sha256(bytes([number % 256, number // 256])).hexdigest() for number in range(800)]


@pytest.fixture(scope="module")
def trees():
    database, theirs = Projections.in_memory().database, InmemoryTree(algorithm="sha256")
    tables.make_empty(database)
    ours = LinkTree(database)
    for number, link in enumerate(LINKS, 1):
        ours.add(SimpleNamespace(number=number, hash=link))
        theirs.append_entry(bytes.fromhex(link))
    return ours, theirs


@pytest.mark.parametrize("size", [1, 2, 3, 7, 8, 9, 255, 256, 257, 512, 513, 769, 800])
def test_roots_and_paths(trees, size):
    ours, theirs = trees
    root = theirs.get_root(size)

    assert ours.root(size) == root_of(map(leaf_hash, LINKS[:size])) == root
    for link in {*range(1, size + 1, 37), size}:
        leaf, path = leaf_hash(LINKS[link - 1]), ours.path(link, size)
        assert path == [each for each in theirs.prove_inclusion(link, size).path if each != leaf]
        assert root_by_path(leaf, link - 1, size, path) == root
        assert root_by_path(leaf, link, size, path) != root
