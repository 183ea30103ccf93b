"""What the scripted provider does when it behaves: each method takes a request and gives a reply's fields.

It reads and writes msgpack by itself, so that a fault in deed's codec cannot cancel out.
"""

import json
import os
import secrets
import time
from pathlib import Path

import msgpack
from deed.providers.plugin.protocol import message
from scripted_schema import REPLACING, identity_schemas, provider_schema

UNKNOWN = msgpack.ExtType(0, b"\x00")
UNKNOWN_MARK = "<unknown>"


class Refusal(Exception):
    """Becomes an error diagnostic: a summary, and perhaps the attribute to blame."""


def unpack(encoded):
    return msgpack.unpackb(encoded.msgpack, ext_hook=lambda *_: UNKNOWN) if encoded.msgpack else None


def as_json(value):
    """Unknowns are marked, and dynamic values are written as state files write them."""
    if isinstance(value, msgpack.ExtType):
        return UNKNOWN_MARK
    if isinstance(value, list) and value and isinstance(value[0], bytes):
        return {"type": json.loads(value[0]), "value": as_json(value[1])}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    return {key: as_json(item) for key, item in value.items()} if isinstance(value, dict) else value


def from_json(value):
    if isinstance(value, dict) and value.keys() == {"type", "value"}:
        return [json.dumps(value["type"]).encode(), from_json(value["value"])]
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if isinstance(value, dict):
        return {key: from_json(item) for key, item in value.items()}
    if isinstance(value, float) or (isinstance(value, int) and abs(value) >= 2**63):
        return str(value)  # msgpack has no exact form for it
    return UNKNOWN if value == UNKNOWN_MARK else value


def canonical(state):
    """For comparing: a thing's sets in one order."""
    state = as_json(state)
    sets = {name: state[name] for name in ("rule", "ports") if isinstance(state.get(name), list)}
    ordered = {
        name: sorted(json.dumps(item, sort_keys=True) for item in items) for name, items in sets.items()
    }
    return state | ordered


class Cloud:
    def __init__(self, build):
        self.build = build
        self.directory = None
        self.token = None
        self.leases = {}  # they live in this process alone

    def schema(self, _request):
        return provider_schema(self.build)

    def identity_schemas(self, _request):
        return identity_schemas(self.build["identity_version"])

    def validate_provider(self, _request):
        return {}

    def configure(self, request):
        config = as_json(unpack(request.config))
        self.directory, self.token = Path(config["directory"]), config["token"]
        return {}

    def validate(self, request):
        config = unpack(request.config)
        if isinstance(config.get("size"), int) and config["size"] < 0:
            raise Refusal("must not be negative", "size")
        if config.get("password") is not None and not request.capabilities.write_only:
            raise Refusal("this client does not know write-only attributes", "password")
        return {}

    def upgrade(self, request):
        stored = json.loads(request.stored.json)
        if request.type_name == "scripted_thing" and request.version < self.build["schema_version"]:
            stored["size"] = stored.pop("capacity")
        if lost := stored.keys() - self._blank(request.type_name).keys():
            raise Refusal(f"unsupported attribute {min(lost)}")
        return {"state": self._blank(request.type_name) | from_json(stored)}

    def upgrade_identity(self, request):
        return {"identity": self._identity("scripted_thing", json.loads(request.stored.json)["key"])}

    def read(self, request):
        id = unpack(request.state)["id"]
        state = self._load(request.type_name, id)
        identity = state and self._identity(request.type_name, id)
        return {"state": state, "private": trail(request.private, "read"), "identity": identity}

    def plan(self, request):
        prior, planned = unpack(request.prior), unpack(request.proposed)
        if request.type_name == "scripted_thing":
            planned["password"] = None
            unknown_where_null(planned, "token", "note")
            unknown_where_null(planned["endpoint"], "port")
            for name in ("rule", "disk"):
                for item in planned[name] if isinstance(planned[name], list) else ():
                    unknown_where_null(item, "id")
            if prior is None or canonical(prior) != canonical(planned):
                planned["revision"] = UNKNOWN
        unknown_where_null(planned, "id")
        return {
            "state": planned,
            "private": trail(request.private, "plan"),
            # As the legacy SDK does, it names them whether or not they changed.
            "requires_replace": [{"steps": [{"attribute": name}]} for name in REPLACING if name in planned],
            "legacy": self.build["legacy"],
            "identity": prior and self._identity(request.type_name, prior["id"]),
        }

    def plan_delete(self, request):
        return {"state": None, "private": trail(request.private, "plan_delete")}

    def create(self, request):
        prior, state = unpack(request.prior) or {}, unpack(request.planned)
        settle(state, id=f"{state['name']}-{secrets.token_hex(4)}", note="default")
        settle(state, token=f"token-{secrets.token_hex(8)}", revision=(prior.get("revision") or 0) + 1)
        settle(state.get("endpoint"), port=443)
        for item in [*state.get("rule", ()), *state.get("disk", ())]:
            settle(item, id=secrets.token_hex(4))
        self._keep(as_json(state))
        self._mark_parent(state, "joined by")
        return {
            "state": state,
            "private": trail(request.private, "apply"),
            "legacy": self.build["legacy"],
            "identity": self._identity(request.type_name, state["id"]),
        }

    def update(self, request):
        if not self._file(unpack(request.prior)["id"]).exists():
            raise Refusal("there is no such object to update")
        return self.create(request)

    def delete(self, request):
        self._file(unpack(request.prior)["id"]).unlink(missing_ok=True)
        self._mark_parent(unpack(request.prior), "left by")
        return {"state": None}

    def _mark_parent(self, state, words):
        """A side effect: a thing whose tag `parent` holds another's id writes in that one's note."""
        parent = self._file((state.get("tags") or {}).get("parent", "none"))
        if parent.exists():
            self._keep(json.loads(parent.read_text()) | {"note": f"{words} {state['name']}"})

    def _keep(self, thing):
        """At one stroke, since a test may be reading it."""
        file = self._file(thing["id"])
        file.parent.mkdir(exist_ok=True)
        draft = file.with_suffix(f".{secrets.token_hex(4)}")
        draft.write_text(json.dumps(thing))
        draft.rename(file)

    def import_(self, request):
        id = request.id or next(iter(unpack(request.identity.data).values()))
        stub = {"msgpack": msgpack.packb(self._blank(request.type_name) | {"id": id})}
        identity = self._identity(request.type_name, id)
        return {
            "objects": [
                {"type_name": request.type_name, "state": stub, "private": b"import", "identity": identity}
            ]
        }

    def move(self, request):
        if (request.source_type, request.type_name) != ("scripted_thing", "scripted_box"):
            raise Refusal(f"cannot move a {request.source_type} to a {request.type_name}")
        stored = json.loads(request.stored.json)
        return {
            "state": {"id": stored["id"], "name": stored["name"]},
            "private": trail(request.private, "move"),
        }

    def read_data(self, request):
        name = unpack(request.config)["name"]
        for file in sorted(self._file("any").parent.glob("*.json")):
            if (found := json.loads(file.read_text()))["name"] == name:
                return {"state": {key: found.get(key) for key in ("id", "name", "size")}}
        raise Refusal("no thing has that name", "name")

    def open(self, request):
        config, lease = unpack(request.config), secrets.token_hex(8)
        self.leases[lease] = config | {"renewals": 0}
        return {"state": config | {"value": f"leased-{secrets.token_hex(8)}"}, **self._lease_terms(lease)}

    def renew(self, request):
        lease = self._lease(request)
        self.leases[lease]["renewals"] += 1
        return self._lease_terms(lease)

    def close(self, request):
        del self.leases[self._lease(request)]
        return {}

    def call(self, request):
        separator, *parts = map(unpack, request.arguments)
        if None in parts:
            return {"error": {"text": "a part is missing", "argument": parts.index(None) + 1}}
        return {"result": {"msgpack": msgpack.packb(separator.join(map(str, parts)))}}

    def stop(self, _request):
        return {}

    def _lease(self, request):
        lease, _, renewals = request.private.decode().partition(":")
        if lease not in self.leases or int(renewals) != self.leases[lease]["renewals"]:
            raise Refusal("this process has no such lease, or the private data is stale")
        return lease

    def _lease_terms(self, lease):
        terms = {"private": f"{lease}:{self.leases[lease]['renewals']}".encode()}
        if (seconds := self.leases[lease]["renew_seconds"]) is not None:
            whole, nanos = divmod(time.time_ns() + int(float(seconds) * 1e9), 10**9)
            terms["renew_at"] = {"seconds": whole, "nanos": nanos}
        return terms

    def _file(self, id):
        if self.directory is None:
            raise Refusal("the provider is not configured")
        return self.directory / f"{id.replace(os.sep, '_')}.json"

    def _load(self, type_name, id):
        if not self._file(id).exists():
            return None
        stored = from_json(json.loads(self._file(id).read_text()))
        stored.setdefault("size", stored.get("capacity"))
        return {name: stored.get(name, blank) for name, blank in self._blank(type_name).items()}

    def _blank(self, type_name):
        block = provider_schema(self.build)["resources"][type_name]["block"]
        blank = dict.fromkeys(message("Attribute6").FromString(found).name for found in block["attributes"])
        absent = {"rule": [], "disk": [], "mount": {}, "options": None, "limits": {"most": None}}
        return blank | (absent if block["blocks"] else {})

    def _identity(self, type_name, id):
        version = self.build["identity_version"]
        if version is None or type_name != "scripted_thing":
            return None
        return {"data": {"msgpack": msgpack.packb({"id" if version else "key": id})}}


def trail(private, step):
    """Private data lists the last calls that it passed through."""
    return b",".join([*filter(None, private.split(b",")), step.encode()][-4:])


def unknown_where_null(values, *names):
    if isinstance(values, dict):
        values.update({name: UNKNOWN for name in names if values[name] is None})


def settle(values, **results):
    if isinstance(values, dict):
        values.update({name: result for name, result in results.items() if values.get(name) == UNKNOWN})
