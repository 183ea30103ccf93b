"""`--generate`: declarations for imported objects."""

from collections.abc import Mapping

from ..domain.address import Address, address_steps, format_address
from ..domain.errors import ProviderError
from ..domain.progress import Progress
from ..domain.records import Held, Record
from ..domain.schema import Block, Family
from ..domain.terraform.addresses import TerraformAddress
from ..domain.terraform.composing import Composer, Subject
from ..domain.terraform.state import StateOutput
from ..engine.run import Run
from ..engine.walk import walk
from .pruning import Pruning
from .taking_in import Arrival, Intake, record_of, refuse_unless_nameable


def generate(
    intake: Intake,
    arrivals: list[Arrival],
    outputs: Mapping[str, StateOutput],
    records: Mapping[Address, Record],
) -> list[str]:
    """Declares whatever the user's spec does not. Gives what the user must know of the result."""
    written, schema_of = intake.written.nodes, intake.toolbox.providers.schema

    def block_of(held: Held) -> Block:
        return schema_of(held.binding.instance.source).of_type(Family.RESOURCE, held.binding.type).block

    known = {at: each for at, each in records.items() if at in written and each.facts.mode == "managed"}
    known |= {arrival.address: record_of(arrival) for arrival in arrivals}
    readable = {at: (block_of(each.current), each.current) for at, each in known.items() if each.current}
    for _, held in readable.values():
        intake.context.secrets.learn(held.object.attributes, held.secret)
    composer = Composer(readable, intake.context.secrets)
    subjects = {}
    for each in arrivals:
        if each.current and each.address not in written:
            refuse_unless_nameable(each.provider)
            block = readable[each.address][0]
            subjects[each.address] = Subject(
                each.address,
                each.provider.address,
                block,
                each.current,
                each.dependencies,
                each.create_before_destroy,
            )

    intake.declare({})
    notes = intake.with_providers(known, lambda run: _prune(run, subjects, composer))
    families = {
        each.address: TerraformAddress.parse(each.terraform_address).declaration
        for each in arrivals
        if each.terraform_address
    }
    declarations = composer.declarations(list(subjects.values()), families)
    roots = {address_steps(address)[0] for address in (*intake.declaration.nodes, *declarations)}
    for name, output in outputs.items():
        address = format_address([name])
        if address in written:
            continue
        if name in roots:
            notes.append(f"The output {address} is left out: a declaration has its name.")
        elif declared := composer.output(name, output):
            declarations[address] = declared
        else:
            notes.append(f"The output {address} is left out: it is a secret that no resource plainly gives.")
    intake.declare(composer.variables | declarations)
    return [*notes, *composer.notes]


async def _prune(run: Run, subjects: Mapping[Address, Subject], composer: Composer) -> list[str]:
    unconfigured: dict[Address, None] = {}
    done = 0

    async def prune(address: Address) -> None:
        nonlocal done
        subject = subjects[address]
        try:
            provider = (
                None if subject.provider in run.waiting else await run.provider(subject.provider, address)
            )
        except ProviderError:
            provider = None
        if provider is None:
            unconfigured[subject.provider] = None
        fallback = provider or await run.unconfigured_provider(subject.held.binding.instance.source, address)
        with run.about(address):
            await Pruning(run, subject, fallback, configured=provider is not None).settle(composer)
        done += 1
        run.tell(Progress("counted", "Generating", done=done, total=len(subjects)))

    context = run.context
    await walk(
        dict.fromkeys(subjects, ()),
        prune,
        parallelism=context.parallelism,
        stopped=lambda: context.interruption.count > 0,
    )
    context.interruption.raise_if_asked()
    return [
        f"The provider {address} could not be configured, so its resources are validated but not planned."
        for address in unconfigured
    ]
