"""Records, nodes and plans made by hand, for tests of the pure decisions."""

from deed.domain.config.nodes import Node, NodeKind, ProviderInstance
from deed.domain.plans.plan import Action, Change, Plan, PlanOptions
from deed.domain.providers.remote_object import RemoteObject
from deed.domain.records.record import Binding, Identity, Record, RecordMetadata, ResourceObject
from deed.domain.state.working_state import StateEdits
from deed.domain.values.value import Marked

PROVIDER = ProviderInstance("example.org/acme/cloud", "cloud", "$cloud")


def an_object(type="thing", **attributes):
    return ResourceObject(Binding(type, PROVIDER, "1.0.0", {}), RemoteObject(attributes, 0))


def a_record(address, *, id=None, revision=1, type="thing", attributes=None, deposed=None, **metadata):
    """Its resource and its object are named for its address, unless `id` says otherwise."""
    known = {"mode": "managed", "type": type, "provider": PROVIDER.source, "origin": "t1"}
    return Record(
        address,
        Identity(id or address, revision),
        RecordMetadata(**known | metadata, provider_key="cloud", provider_version="1.0.0"),
        an_object(type, **attributes or {"id": id or address}),
        deposed or {},
    )


def by_address(*each):
    return {one.address: one for one in each}


def a_node(address, *dependencies, kind=NodeKind.RESOURCE, type="thing"):
    return Node(address, kind, lambda results: Marked({}), type, PROVIDER, dependencies)


def a_change(action, address, *dependencies, type="thing", **fields):
    action = Action(action)
    return Change(
        address,
        "managed",
        type,
        action,
        prior=None if action is Action.CREATE else an_object(type),
        planned=None if action is Action.DELETE else an_object(type),
        dependencies=dependencies,
        **fields,
    )


def a_plan(*changes, records=(), moves=None, outputs=()):
    """Whatever it does not delete is declared, with the dependencies of its change."""
    nodes = by_address(*(a_node(each.address, *each.dependencies) for each in changes if each.planned))
    return Plan(
        options=PlanOptions(),
        nodes=nodes,
        declared=len(nodes),
        edits=StateEdits(moves=moves or {}),
        records=by_address(*records),
        results={},
        waiting=frozenset(),
        changes=list(changes),
        outputs=list(outputs),
    )
