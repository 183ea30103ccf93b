"""For working beside others, and after a crash."""

from typing import TYPE_CHECKING, Unpack

from .base import EstateBase, Noted, RunningWithInputs

if TYPE_CHECKING:
    from ...domain.state.locks import Lock
    from ..commands.recover import InDoubt
    from ..operations.locks import LocksChanged
    from ..operations.state_edits import Receipt


class LockMethods(EstateBase):
    def locks(self) -> "list[Lock]":
        from ..commands.locks import list_locks

        with self._session() as session:
            return list_locks(session)

    def lock(self, *addresses: str, duration: str | None = None, **options: Unpack[Noted]) -> "LocksChanged":
        """Freezes resources or modules against everyone, for good or for a time. It needs a reason."""
        from ..commands.lock import Freeze, freeze

        with self._session() as session:
            return freeze(session, Freeze.of(options, addresses=addresses, duration=duration))

    def unlock(self, *addresses: str, force: bool = False, **options: Unpack[Noted]) -> "LocksChanged":
        from ..commands.unlock import Unlock, unlock

        with self._session() as session:
            return unlock(session, Unlock.of(options, addresses=addresses, force=force))

    def in_doubt(self, *addresses: str, reveal_sensitive: bool = False) -> "list[InDoubt]":
        """The changes that were started and have no result, with the configuration that was sent."""
        from ..commands.recover import ListInDoubt, list_in_doubt

        with self._session() as session:
            return list_in_doubt(session, ListInDoubt(addresses=addresses, reveal_sensitive=reveal_sensitive))

    def adopt(self, address: str, id: str, **options: Unpack[RunningWithInputs]) -> "Receipt":
        """Settles a creation in doubt with the object that it made."""
        from ..commands.recover import Adopt, adopt

        with self._session() as session:
            return adopt(session, Adopt.of(options, address=address, id=id))

    def declare_absent(self, *addresses: str, **options: Unpack[Noted]) -> "Receipt":
        """Settles the named changes in doubt, or all of them, as having made nothing."""
        from ..commands.recover import DeclareAbsent, declare_absent

        with self._session() as session:
            return declare_absent(session, DeclareAbsent.of(options, addresses=addresses))
