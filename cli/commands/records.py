"""Commands for the records."""

from typing import TYPE_CHECKING, Annotated

import typer

from ...domain.address import quote
from ...domain.errors import InvalidCommand, Refused
from ..flags import AddressArgument, AddressArguments, complete_address
from ..registry import Call, Commands
from ..terminal import Lines, counted
from .spec import cue_lines

if TYPE_CHECKING:
    from ...handlers.operations.state_edits import Receipt

commands = Commands("State")


@commands.add("state list", model="queries.records:ReadRecords", example="deed state list --at r3")
def list_records(call: Call) -> None:
    """Print every record's address."""
    records = call.estate.records(**call.options)
    call.terminal.result(records, lambda: [record.address for record in records])


@commands.add(
    "state show", model="commands.state.show:ShowRecord", example="""deed state show 'pets."eu-west"'"""
)
def show_record(call: Call, address: AddressArgument) -> None:
    """Print one record."""
    from ..value_text import cue_text

    record = call.estate.record(address, **call.options)

    def text() -> str:
        notes = [
            f"{record.address} (provider {record.provider} v{record.provider_version}"
            f" as {record.provider_key}, schema version {record.schema_version}, revision {record.revision})",
            *([f"changed_in: {record.changed_in}"] if record.changed_in else []),
            *([f"depends on {', '.join(record.dependencies)}"] if record.dependencies else []),
            *(["tainted: its creation failed, and the next apply replaces it"] if record.tainted else []),
            *([f"{record.drift}: the last read found it changed outside deed"] if record.drift else []),
        ]
        deposed = (f"// deposed object {key}\n{cue_text(each)}" for key, each in record.deposed.items())
        return "\n".join([*(f"// {note}" for note in notes), cue_text(record.attributes), *deposed])

    call.terminal.result(record, lambda: cue_lines(text()))


@commands.add(
    "state query",
    model="commands.state.query:Query",
    example="""deed state query '[for a, r in resources if r.type == "local_file" {a}]'""",
)
def query(
    call: Call,
    expression: Annotated[str, typer.Argument(metavar="EXPR", help="A CUE expression over the state.")],
) -> None:
    """Evaluate CUE over resources, edges and outputs."""
    result = call.estate.query(expression, **call.options)
    call.terminal.result(result, lambda: cue_lines(result.text))


@commands.add(
    "state graph", model="queries.records:ReadRecords", example="deed state graph --dot | dot -Tsvg"
)
def graph(call: Call, dot: Annotated[bool, typer.Option("--dot", help="For Graphviz.")] = False) -> None:
    """Print each recorded edge, from dependent to dependency."""
    edges = call.estate.edges(**call.options)

    def lines() -> Lines:
        if not dot:
            return [f"{dependent} -> {dependency}" for dependent, dependency in edges]
        nodes = [f"  {quote(record.address)};" for record in call.estate.records(**call.options)]
        return [
            "digraph estate {",
            *nodes,
            *(f"  {quote(start)} -> {quote(end)};" for start, end in edges),
            "}",
        ]

    call.terminal.result([{"from": start, "to": end} for start, end in edges], lines)


@commands.add("state dependents", model="queries.records:ReadRecord", example="deed state dependents network")
def dependents(call: Call, address: AddressArgument) -> None:
    """Print all that depends on a resource or a module, however indirectly."""
    found = call.estate.dependents(address, **call.options)
    call.terminal.result(found, lambda: found)


@commands.add("state mv", model="commands.state.mv:MoveRecords", example="deed state mv web frontend.web")
def move(
    call: Call,
    source: Annotated[
        str, typer.Argument(metavar="FROM", help="The address that it has.", autocompletion=complete_address)
    ],
    destination: Annotated[str, typer.Argument(metavar="TO", help="The address that it gets.")],
) -> None:
    """Give a record, or all those of a module, another address. Nothing real changes."""
    receipt = call.estate.move(source, destination, **call.options)
    moves = [f"{old} -> {new}" for old, new in (receipt.moves or {}).items()]
    call.terminal.result(
        receipt,
        lambda: [*moves, f"Moved {counted(len(moves), 'record')} as {receipt.revision}. [txn {receipt.txn}]"],
    )


@commands.add("state rm", model="commands.state.rm:ForgetRecords", example="deed state rm legacy.db")
def forget(call: Call, addresses: AddressArguments) -> None:
    """Drop records, and leave their objects alone."""
    receipt = call.estate.forget(*addresses, **call.options)
    closing = f"Forgot {counted(len(receipt.addresses), 'record')} as {receipt.revision}. [txn {receipt.txn}]"
    call.terminal.result(receipt, lambda: [*receipt.addresses, closing])


@commands.add("state taint", model="commands.state.taint:TaintRecords", example="deed state taint web")
def taint(call: Call, addresses: AddressArguments) -> None:
    """Mark resources for the next apply to replace. Nothing real changes now."""
    _show_marked(call, "Tainted", call.estate.taint(*addresses, **call.options))


@commands.add("state untaint", model="commands.state.taint:UntaintRecords", example="deed state untaint web")
def untaint(call: Call, addresses: AddressArguments) -> None:
    """Say that objects are sound, so that the next apply keeps them."""
    _show_marked(call, "Untainted", call.estate.untaint(*addresses, **call.options))


def _show_marked(call: Call, done: str, receipt: "Receipt") -> None:
    closing = f"{done} {counted(len(receipt.addresses), 'record')} as {receipt.revision}. [txn {receipt.txn}]"
    lines = [*receipt.addresses, closing] if receipt.addresses else ["Nothing was changed: it is so already."]
    call.terminal.result(receipt, lambda: lines)


@commands.add("output", model="commands.output:ReadOutputs", example="deed output db.host --raw")
def output(
    call: Call,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Every output, if left out.")] = None,
    raw: Annotated[bool, typer.Option("--raw", help="One string, without quotes or a line end.")] = False,
) -> None:
    """Print the recorded outputs, or one of them."""
    from ..value_text import cue_text

    outputs = call.estate.outputs(name, **call.options)
    if name is None and not raw:
        values = {each: view.value for each, view in outputs.items()}
        lines = (line for each, value in values.items() for line in cue_lines(f"{each}: {cue_text(value)}"))
        call.terminal.result(values, lambda: lines)
        return
    view = next(iter(outputs.values()), None)
    if view is None or name is None or (raw and isinstance(view.value, dict | list)):
        raise InvalidCommand(
            "--raw prints one string, number or bool", hint="Name such an output, or use --json."
        )
    if not raw or call.terminal.json:
        call.terminal.result(view.value, lambda: cue_lines(cue_text(view.value)))
    elif view.sensitive and not call.reveal:
        # A script would take the placeholder for the value.
        raise Refused(f"the output {name} is sensitive", hint="Pass --reveal-sensitive.")
    else:
        call.terminal.raw(view.value if isinstance(view.value, str) else cue_text(view.value))
