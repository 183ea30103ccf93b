"""The sealed part of each event. `to_data` gives a stored format: add keys to it, and never change one."""

from collections.abc import Mapping, Sequence
from dataclasses import field, fields
from typing import Any, Self

from ..address import Address
from ..immutable import immutable
from ..records.record import Binding, Output, Record, RecordMetadata, RecordObjects
from ..values.packing import paths_from_data, paths_to_data
from ..values.value import Attributes, Paths, Value


@immutable
class BlobContent:
    content: bytes

    def to_data(self) -> bytes:
        return self.content

    @classmethod
    def from_data(cls, data: bytes) -> Self:
        return cls(data)


@immutable
class CommandArguments:
    arguments: Mapping[str, Any]  # the command's fields that were not at their defaults

    def to_data(self) -> dict[str, Any]:
        return {"arguments": self.arguments}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["arguments"])


@immutable
class ErrorMessage:
    error: str
    unsent: bool = False  # of a change: its provider was never asked

    def to_data(self) -> dict[str, Any]:
        return {"error": self.error, **({"unsent": True} if self.unsent else {})}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["error"], data.get("unsent", False))


@immutable
class ObservedObject:
    observed: Attributes
    secret: Paths

    def to_data(self) -> dict[str, Any]:
        return {"observed": self.observed, "secret": paths_to_data(self.secret)}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["observed"], paths_from_data(data["secret"]))


@immutable
class ChangeRequest:
    """What is about to be sent to a provider."""

    binding: Binding
    config: Attributes | None  # None for a deletion
    secret: Paths
    moves_done: tuple[Address, ...] = ()  # for the record, should a creation's answer never come

    def to_data(self) -> dict[str, Any]:
        return {
            "binding": self.binding.to_data(),
            "config": self.config,
            "secret": paths_to_data(self.secret),
            **({"moves_done": self.moves_done} if self.moves_done else {}),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        binding, secret = Binding.from_data(data["binding"]), paths_from_data(data["secret"])
        return cls(binding, data["config"], secret, tuple(data.get("moves_done", ())))


@immutable
class OutputValue:
    value: Value
    secret: Paths
    description: str
    terraform_type: Any = None  # a list and a tuple differ to tofu, so an export needs it

    @classmethod
    def of(cls, output: Output, terraform_type: Any = None) -> Self:
        return cls(output.value, output.secret, output.description, terraform_type or output.type)

    def as_output(self, name: Address, snapshot: str | None) -> Output:
        return Output(name, self.value, self.secret, self.description, snapshot, self.terraform_type)

    def to_data(self) -> dict[str, Any]:
        typed = {} if self.terraform_type is None else {"terraform_type": self.terraform_type}
        return {
            "value": self.value,
            "secret": paths_to_data(self.secret),
            "description": self.description,
            **typed,
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            data["value"], paths_from_data(data["secret"]), data["description"], data.get("terraform_type")
        )


@immutable
class PlanInputs:
    """All that replaying a plan needs, besides its snapshot and its providers' answers."""

    options: Mapping[str, Any]  # `PlanOptions`
    recipe: Mapping[str, Any]  # its `Source`
    left_alone: Sequence[Address]  # records that others had locked
    schemas: Mapping[str, Mapping[str, str]]  # each part's blob, by provider
    program_paths: Mapping[str, str]
    remote_outputs: Mapping[str, Attributes]
    intents: Sequence[Mapping[str, Any]] | None = None  # those that were open; release 1.0 did not keep them
    # The snapshot's texts that look secret, which spares the viewer evaluating every old spec. 1.0 has None.
    secret_looking: Sequence[str] | None = None

    def to_data(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{each.name: data[each.name] for each in fields(cls) if each.name in data})


class Answers:
    """What a transaction took in from outside. The two kinds differ in their stored shape."""

    __slots__ = ()

    def to_data(self) -> Any:
        raise NotImplementedError

    @classmethod
    def from_data(cls, data: Any) -> "Answers":
        return ProviderAnswers(data) if isinstance(data, list) else ImportedRecords.from_data(data)


@immutable
class ProviderAnswers(Answers):
    calls: Sequence[Sequence[Any]]  # each with its step, its method, a digest of the request, and the answer

    def to_data(self) -> Sequence[Sequence[Any]]:
        return self.calls


@immutable
class StateRemainder:
    """What a Terraform state held that became no record, kept for an export."""

    lineage: str = ""
    built_in: list[dict[str, Any]] = field(default_factory=list)
    outputs: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # each value, type and sensitivity
    skip_destroy: Sequence[str] = ()  # the instances with `destroy = false`, by Terraform's addresses


@immutable
class ImportedRecords(Answers):
    forget: Sequence[Address]
    records: Sequence[tuple[Address, RecordMetadata, RecordObjects]]
    outputs: Mapping[Address, OutputValue]
    state: StateRemainder | None = None

    @staticmethod
    def entry(record: Record) -> tuple[Address, RecordMetadata, RecordObjects]:
        return record.address, record.metadata, record.sealed_part()

    def to_data(self) -> dict[str, Any]:
        state = self.state and {
            "state": {each.name: getattr(self.state, each.name) for each in fields(self.state)}
        }
        return {
            "forget": self.forget,
            "records": [
                [at, each.model_dump(mode="json"), objects.to_data()] for at, each, objects in self.records
            ],
            "outputs": {name: each.to_data() for name, each in self.outputs.items()},
            **(state or {}),
        }

    @classmethod
    def from_data(cls, data: Any) -> "ImportedRecords":
        return cls(
            data["forget"],
            [
                (at, RecordMetadata(**each), RecordObjects.from_data(objects))
                for at, each, objects in data["records"]
            ],
            {name: OutputValue.from_data(each) for name, each in data["outputs"].items()},
            StateRemainder(**data["state"]) if "state" in data else None,
        )
