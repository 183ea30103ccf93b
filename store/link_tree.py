"""The Merkle tree over the chain. It is derived, so every log has one."""

from functools import cache

from sqlite_utils import Database

from ..domain.events import CommitSigned
from ..domain.team.merkle import inclusion_path, leaf_hash, root_of, subtree_root

_BLOCK = 256  # the root of each such run of leaves is kept, so that no question needs them all


class LinkTree:
    def __init__(self, database: Database) -> None:
        self._execute = database.conn.execute
        self._root_between = cache(lambda start, end: subtree_root(self._kept, start, end))

    def add(self, link: CommitSigned) -> None:
        self._execute("INSERT INTO tree VALUES (1, ?, ?)", (link.number - 1, leaf_hash(link.hash)))
        if link.number % _BLOCK == 0:
            start = link.number - _BLOCK
            leaves = self._execute(
                "SELECT hash FROM tree WHERE width = 1 AND start >= ? ORDER BY start", (start,)
            )
            root = root_of(each for (each,) in leaves.fetchall())
            self._execute("INSERT INTO tree VALUES (?, ?, ?)", (_BLOCK, start, root))

    def root(self, size: int) -> bytes:
        return self._root_between(0, size)

    def path(self, link: int, size: int) -> list[bytes]:
        return inclusion_path(self._root_between, link - 1, size)

    def _kept(self, start: int, end: int) -> bytes | None:
        if end - start not in (1, _BLOCK):
            return None
        query = "SELECT hash FROM tree WHERE width = ? AND start = ?"
        return self._execute(query, (end - start, start)).fetchone()[0]
