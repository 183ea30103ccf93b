"""`deed schema`: a provider's type or function, as CUE, with its documentation."""

from dataclasses import dataclass
from typing import Annotated

from ... import spec
from ...domain.address import quote
from ...domain.errors import NotFound, did_you_mean
from ...domain.providers.sources import full_source
from ...domain.values.schema import Family
from ..options import Command, Flag, SpecInputs
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import has_spec, working_snapshot


class DescribeTypes(Command, SpecInputs):
    names: tuple[str, ...]
    required: Annotated[bool, Flag("Only what must be set.")] = False
    kind: Annotated[
        Family | None, Flag("resource, data or ephemeral, where they share the name.", "KIND")
    ] = None


@dataclass(frozen=True, slots=True)
class TypeDescription:
    name: str
    kind: str
    provider: str
    version: str
    text: str


def describe_types(session: Session, command: DescribeTypes) -> list[TypeDescription]:
    resolver = ProviderResolver(session)
    if has_spec(session):
        resolver.require_for(working_snapshot(session, command))
    return [_describe(resolver, list(resolver), name, command) for name in command.names]


def _describe(
    resolver: ProviderResolver, declared: list[str], asked: str, command: DescribeTypes
) -> TypeDescription:
    provider, _, name = asked.rpartition("/")
    sources = (
        [source for source in declared if f"/{source}".endswith(f"/{provider}")] if provider else declared
    )
    if not sources and "/" in provider:
        sources = [full_source(provider)]
    schemas = [resolver.providers.schema(source) for source in sources]
    families = [command.kind] if command.kind else list(Family)
    for family in families:
        for schema in schemas:
            if name in schema.names(family):
                text = spec.describe_type(schema, family, name, required_only=command.required)
                return TypeDescription(name, family.value, schema.source, schema.version, text)
    known = {each for schema in schemas for family in families for each in schema.names(family)}
    raise NotFound(
        f"no provider {'in the spec ' if not provider else 'of that name '}has a type {quote(name)}",
        hint=did_you_mean(name, known) or "Name its provider in full, as in hashicorp/random/random_pet.",
    )
