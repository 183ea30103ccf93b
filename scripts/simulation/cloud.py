"""A cloud that refuses what real ones refuse. It knows nothing of deed."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ResourceType:
    api: str  # names are unique within it, and two types with one API manage the same objects
    parent_api: str | None = None
    can_change_parent: bool = False
    id_is_name: bool = False  # so a successor with the same name has the same id


TYPES = {
    "sim_network": ResourceType("network"),
    "sim_subnet": ResourceType("subnet", parent_api="network"),
    "sim_server": ResourceType("server", parent_api="subnet", can_change_parent=True),
    "sim_bucket": ResourceType("bucket", id_is_name=True),
    "sim_bucket_v2": ResourceType("bucket", id_is_name=True),
}
DEFAULT_TIER = "standard"


class CloudError(Exception):
    """The call was refused, and changed nothing."""


@dataclass
class CloudObject:
    serial: int  # never used again, unlike an id
    api: str
    id: str
    name: str
    settings: dict[str, Any]


@dataclass
class Cloud:
    objects: dict[int, CloudObject] = field(default_factory=dict)
    last_serial: int = 0

    def find(self, object_id: str | None) -> CloudObject | None:
        return next((each for each in self.objects.values() if each.id == object_id), None)

    def children(self, parent: CloudObject) -> list[CloudObject]:
        return [each for each in self.objects.values() if each.settings["parent"] == parent.id]

    def describe(self, found: CloudObject) -> dict[str, Any]:
        return {
            **found.settings,
            "id": found.id,
            "name": found.name,
            "serial": found.serial,
            "password": f"pw-{found.serial:04}-hunter",
            "children": len(self.children(found)),
        }

    def create(self, type_name: str, config: dict[str, Any]) -> CloudObject:
        kind, serial = TYPES[type_name], self.last_serial + 1
        name = config.get("name") or f"{config.get('name_prefix') or 'auto-'}{serial}"
        for other in self.objects.values():
            if (other.api, other.name) == (kind.api, name):
                raise CloudError(f"the name is taken by object {other.serial}")
        self._check_parent(config.get("parent"))
        settings = {key: config.get(key) for key in ("name_prefix", "parent", "zone", "label", "tags")}
        settings["tier"] = config.get("tier") or DEFAULT_TIER
        settings["size"] = config.get("size") or 1
        object_id = name if kind.id_is_name else f"{kind.api}-{serial}"
        self.last_serial = serial
        self.objects[serial] = CloudObject(serial, kind.api, object_id, name, settings)
        return self.objects[serial]

    def update(self, object_id: str, planned: dict[str, Any]) -> CloudObject:
        found = self.find(object_id)
        if found is None:
            raise CloudError("it does not exist")
        self._check_parent(planned["parent"])
        found.settings |= {key: planned[key] for key in ("parent", "label", "tier", "tags", "size")}
        return found

    def delete(self, object_id: str) -> CloudObject | None:
        found = self.find(object_id)
        if found and (children := self.children(found)):
            raise CloudError(f"it is in use by object {children[0].serial}")
        return found and self.objects.pop(found.serial)

    def delete_with_children(self, serial: int) -> None:
        if found := self.objects.pop(serial, None):
            for child in self.children(found):
                self.delete_with_children(child.serial)

    def _check_parent(self, parent: str | None) -> None:
        if parent is not None and self.find(parent) is None:
            raise CloudError("its parent does not exist")
