"""The protocol's messages, and each request's name in majors 5 and 6."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

SHUTDOWN = "/plugin.GRPCController/Shutdown"
STREAM_OUTPUT = "/plugin.GRPCStdio/StreamStdio"


class Method(NamedTuple):
    request: str
    reply: str
    name: str
    name_in_5: str | None = None  # where it differs

    def path(self, major: int) -> str:
        return f"/tfplugin{major}.Provider/{self.name_in_5 if major == 5 and self.name_in_5 else self.name}"


METHODS = {
    "schema": Method("Empty", "SchemaReply", "GetProviderSchema", "GetSchema"),
    "identity_schemas": Method("Empty", "IdentitySchemasReply", "GetResourceIdentitySchemas"),
    "validate_provider": Method(
        "ValidateProviderRequest", "ValidateProviderReply", "ValidateProviderConfig", "PrepareProviderConfig"
    ),
    "configure": Method("ConfigureRequest", "Diagnostics", "ConfigureProvider", "Configure"),
    "validate_resource": Method(
        "ValidateRequest", "Diagnostics", "ValidateResourceConfig", "ValidateResourceTypeConfig"
    ),
    "validate_data": Method(
        "ValidateRequest", "Diagnostics", "ValidateDataResourceConfig", "ValidateDataSourceConfig"
    ),
    "validate_ephemeral": Method("ValidateRequest", "Diagnostics", "ValidateEphemeralResourceConfig"),
    "upgrade": Method("UpgradeRequest", "UpgradeReply", "UpgradeResourceState"),
    "upgrade_identity": Method("UpgradeRequest", "UpgradeIdentityReply", "UpgradeResourceIdentity"),
    "read": Method("ReadRequest", "ReadReply", "ReadResource"),
    "plan": Method("PlanRequest", "PlanReply", "PlanResourceChange"),
    "apply": Method("ApplyRequest", "ApplyReply", "ApplyResourceChange"),
    "import": Method("ImportRequest", "ImportReply", "ImportResourceState"),
    "list": Method("ListRequest", "Listed", "ListResource"),
    "move": Method("MoveRequest", "MoveReply", "MoveResourceState"),
    "read_data": Method("ReadDataRequest", "ReadDataReply", "ReadDataSource"),
    "open": Method("OpenRequest", "OpenReply", "OpenEphemeralResource"),
    "renew": Method("LeaseRequest", "RenewReply", "RenewEphemeralResource"),
    "close": Method("LeaseRequest", "Diagnostics", "CloseEphemeralResource"),
    "call": Method("CallRequest", "CallReply", "CallFunction"),
    "stop": Method("Empty", "Empty", "StopProvider", "Stop"),
}


@cache
def message(name: str) -> Any:
    """The class of one of protocol.proto's messages."""
    return message_factory.GetMessageClass(_descriptors().FindMessageTypeByName(f"deed.plugin.{name}"))


@cache
def _descriptors() -> Any:
    compiled = Path(__file__).with_name("protocol.binpb").read_bytes()
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled).file:
        pool.Add(file)
    return pool
