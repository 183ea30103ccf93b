"""`deed output`: the recorded outputs."""

from dataclasses import dataclass

from ...domain.address import Address
from ...domain.errors import NotFound, did_you_mean
from ...domain.secrets.redaction import Redacted, redact
from ..options import Reveal, TypedAddress
from ..project.session import Session
from ..queries.records import ReadRecords, outputs_at, store_at


class ReadOutputs(ReadRecords, Reveal):
    name: TypedAddress | None = None


@dataclass(frozen=True, slots=True)
class OutputView:
    value: Redacted
    sensitive: bool
    description: str


def outputs(session: Session, command: ReadOutputs) -> dict[Address, OutputView]:
    store, then = store_at(session, command)
    found = outputs_at(store, then) if store else {}
    if command.name is not None and command.name not in found:
        raise NotFound(
            f"no output {command.name} is recorded",
            hint=did_you_mean(command.name, found) or "Outputs are recorded by `deed apply`.",
        )
    return {
        name: OutputView(
            redact(each.value, each.secret, reveal=command.reveal_sensitive),
            bool(each.secret),
            each.description,
        )
        for name, each in found.items()
        if command.name in (None, name)
    }
