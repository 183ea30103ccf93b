"""For taking in what exists already, and for leaving again. Relative paths start at the project."""

import os
from typing import TYPE_CHECKING, Unpack

from .base import EstateBase, Inputs, Running

if TYPE_CHECKING:
    from ..commands.import_ import ObjectImport
    from ..commands.state.export_tfstate import StateExport
    from ..commands.state.import_tfstate import StateImport

File = str | os.PathLike[str]


class Importing(Running, Inputs, total=False):
    generate: File | None


class TerraformMethods(EstateBase):
    def import_object(
        self,
        address: str,
        id: str,
        *,
        type: str | None = None,
        provider: str | None = None,
        force: bool = False,
        **options: Unpack[Importing],
    ) -> "ObjectImport":
        """Records an object that exists already. `generate` also declares it, as a `type` of a `provider`."""
        from ..commands.import_ import Import, import_object

        with self._session() as session:
            command = Import.of(options, address=address, id=id, type=type, provider=provider, force=force)
            return import_object(session, command)

    def import_tfstate(
        self,
        file: File,
        *,
        map: File | None = None,
        dry_run: bool = False,
        force: bool = False,
        **options: Unpack[Importing],
    ) -> "StateImport":
        """Records all of a Terraform state, or none of it. `generate` names a new file to declare it in."""
        from ..commands.state.import_tfstate import ImportState, import_tfstate

        with self._session() as session:
            command = ImportState.of(options, file=file, map=map, dry_run=dry_run, force=force)
            return import_tfstate(session, command)

    def export_tfstate(self, file: File, *, at: str | None = None, force: bool = False) -> "StateExport":
        """Writes a Terraform state, with its secrets in clear. `force` lets it drop what the file held."""
        from ..commands.state.export_tfstate import ExportState, export_tfstate

        with self._session() as session:
            return export_tfstate(session, ExportState.of({}, file=file, at=at, force=force))
