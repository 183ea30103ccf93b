"""For proving the log sound, and keeping it and its keys."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from .base import EstateBase, Noted

if TYPE_CHECKING:
    from ..commands.backup import BackedUp
    from ..commands.key.erase import Erasure
    from ..commands.key.show import Keys
    from ..commands.rebuild import Rebuilt
    from ..commands.restore import Restored
    from ..commands.verify import Verified


class MaintenanceMethods(EstateBase):
    def verify(
        self,
        *,
        head: str | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        signer: str | None = None,
    ) -> "Verified":
        """Raises `BrokenLog`, naming the first bad place. It needs no secret."""
        from ..commands.verify import Verify, verify

        with self._session() as session:
            return verify(session, Verify.of({"head": head, "checkpoint": checkpoint, "signer": signer}))

    def rebuild(self) -> "Rebuilt":
        """Makes the projections again from the events alone."""
        from ..commands.rebuild import rebuild

        with self._session() as session:
            return rebuild(session)

    def backup(self, file: str | os.PathLike[str], *, force: bool = False) -> "BackedUp":
        from ..commands.backup import Backup, backup

        with self._session() as session:
            return backup(session, Backup(file=Path(file), force=force))

    def restore(self, file: str | os.PathLike[str]) -> "Restored":
        """Refuses if the log holds events that the backup lacks."""
        from ..commands.restore import Restore, restore

        with self._session() as session:
            return restore(session, Restore(file=Path(file)))

    def keys(self) -> "Keys":
        from ..commands.key.show import show_keys

        with self._session() as session:
            return show_keys(session)

    def wrap_keys(self, passphrase: str) -> "Keys":
        from ..commands.key.wrap import wrap_keys

        with self._session() as session:
            return wrap_keys(session, passphrase)

    def rotate_key(self, **options: Unpack[Noted]) -> "Keys":
        """A new key for new events. The old ones still open the old."""
        from ..commands.key.rotate import rotate_key
        from ..options import AuditedCommand

        with self._session() as session:
            return rotate_key(session, AuditedCommand.of(options))

    def erase_keys(
        self, *keys: str, approve: "Callable[[Erasure], bool] | None" = None, **options: Unpack[Noted]
    ) -> "Erasure":
        """Destroys the named old keys, or all of them, once what is current is sealed under the new one."""
        from ..commands.key.erase import EraseKeys, erase_keys

        with self._session() as session:
            return erase_keys(session, EraseKeys.of(options, keys=keys), approve)
