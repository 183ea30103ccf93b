"""A state's objects that the estate has records of already, as after an export or an earlier import."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from ..address import Address
from ..providers.remote_object import RemoteObject
from ..records.object_identity import Likeness, ObjectOwners, likeness
from ..records.record import Record
from .addresses import TerraformAddress, exported_addresses
from .imported_resources import ImportedResource
from .state import StateInstance


class KnownObjects:
    def __init__(self, records: Mapping[Address, Record], related: Collection[Address]) -> None:
        """`related`: the records that this very state was exported from, or was imported as."""
        self._records = {at: each for at, each in records.items() if each.metadata.mode == "managed"}
        self._related = related
        self._namesakes: dict[str, list[Record]] = defaultdict(list)
        for address, place in exported_addresses(
            {at: each.metadata for at, each in self._records.items()}
        ).items():
            record = self._records[address]
            for name in {str(place), record.metadata.terraform_address or str(place)}:
                self._namesakes[name].append(record)

    def homes(
        self, instances: Iterable[StateInstance], as_stored: Callable[[RemoteObject], RemoteObject]
    ) -> dict[TerraformAddress, Address]:
        """Where each was exported from, or imported to, if that record is plainly its own."""

        def holds(record: Record, instance: StateInstance) -> bool:
            source = instance.provider.source
            return record.metadata.provider == source and any(
                likeness(source, as_stored(obj.object), each.object)
                for obj in record.objects
                for each in instance.objects
            )

        homes = {}
        for instance in instances:
            namesakes = self._namesakes.get(str(instance.address), ())
            # Within one lineage an address is one resource, even if Terraform has replaced its object since.
            found = [each for each in namesakes if holds(each, instance)]
            found = found or [each for each in namesakes if each.address in self._related]
            if len(found) == 1:
                homes[instance.address] = found[0].address
        return homes

    def twins(self, imported_resources: Collection[ImportedResource]) -> dict[Address, ImportedResource]:
        """The records that hold an arriving object, with its arrival."""
        holders = ObjectOwners(self._records.values())
        found: list[tuple[Address, Likeness, ImportedResource]] = [
            (address, how, imported)
            for imported in imported_resources
            for held in imported.record().objects
            for address, how in holders.of(held).items()
        ]
        return {
            address: imported
            for address, how, imported in found
            if how == "same" or (address in self._related and self._is_namesake(address, imported))
        }

    def _is_namesake(self, address: Address, imported: ImportedResource) -> bool:
        namesakes = self._namesakes.get(str(imported.instance and imported.instance.address), ())
        return any(each.address == address for each in namesakes)
