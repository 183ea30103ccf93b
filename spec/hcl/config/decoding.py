"""From each top-level block to what it says."""

from ..errors import error_at, unsupported
from ..syntax.scanner import is_name
from ..syntax.tree import Attribute, Block, Body, Literal, ObjectConstructor, Reference
from ..values.types import PRIMITIVES
from ..values.value import Misfit
from .addresses import as_reference, endpoint, is_managed, is_module, listed, path_of, provider_name
from .blocks import (
    Condition,
    Import,
    Lifecycle,
    Mode,
    ModuleCall,
    Moved,
    Output,
    ProviderBlock,
    ProviderName,
    Removed,
    Repetition,
    Resource,
    Variable,
)
from .constants import constant, flag, text
from .contents import at_most_one, check_labels, only, required, shown
from .type_constraints import ANY, type_constraint

RESOURCE_BLOCKS = {"lifecycle": 0, "provisioner": 1, "connection": 0, "locals": 0, "_": 0}
_RESOURCE_ARGUMENTS = frozenset({"count", "for_each", "provider", "depends_on"})
_CALL_ARGUMENTS = frozenset({"source", "version", "count", "for_each", "providers", "depends_on"})
_NO_VARIABLE_NAMES = {*_CALL_ARGUMENTS, "lifecycle", "locals", "provider", "_"}
_MANAGED_LIFECYCLE = ("create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by")
_NO_LIFECYCLE = Lifecycle()


def name_of(block: Block, at: int = -1) -> str:
    if not is_name(name := block.labels[at]):
        hint = "Start with a letter or an underscore, and use only letters, digits, underscores and dashes."
        raise error_at(block.pos, f"{shown(name)} is not a valid name", hint)
    return name


def conditions(blocks: list[Block], kind: str) -> list[Condition]:
    found = []
    for block in blocks:
        if block.type == kind:
            body = only(block, ("condition", "error_message"))
            written = (required(body, name, block).expression() for name in ("condition", "error_message"))
            found.append(Condition(kind, *written))
    return found


def variable(block: Block) -> Variable:
    arguments = ("type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated")
    body, name = only(block, arguments, {"validation": 0}), name_of(block)
    if name in _NO_VARIABLE_NAMES:
        raise error_at(
            block.pos, f"a variable cannot be named {name}", "A module block has a meaning for that name."
        )
    given = body.attributes.get
    constraint = type_constraint(type.syntax()) if (type := given("type")) else ANY
    sensitive, ephemeral, nullable = (
        flag(given("sensitive")),
        flag(given("ephemeral")),
        flag(given("nullable"), True),
    )
    default = None
    if written := given("default"):
        try:
            default = constraint.apply(constant(written.constant(), hides_literals=sensitive or ephemeral))
            if default.is_null and not nullable:
                raise Misfit("it is null, and nullable is false")
        except Misfit as misfit:
            what = f"invalid default of var.{name}: {misfit.what}"
            raise error_at(written.pos, what, hides_literals=sensitive or ephemeral) from None
    is_text = type is None or constraint.type.kind in PRIMITIVES
    validations = conditions(body.blocks, "validation")
    return Variable(
        name,
        block.pos,
        constraint,
        default,
        is_text,
        sensitive,
        ephemeral,
        nullable,
        text(given("deprecated")),
        validations,
    )


def output(block: Block) -> Output:
    arguments = ("value", "description", "sensitive", "ephemeral", "deprecated", "depends_on")
    body = only(block, arguments, {"precondition": 0})
    given = body.attributes.get
    return Output(
        name_of(block),
        block.pos,
        required(body, "value", block).expression(),
        text(given("description")),
        flag(given("sensitive")),
        flag(given("ephemeral")),
        text(given("deprecated")),
        _depends_on(body),
        conditions(body.blocks, "precondition"),
    )


def _depends_on(body: Body) -> list[Reference]:
    references = [as_reference(each) for each in listed(body.attributes.get("depends_on"))]
    for each in references:
        path_of(each, each.steps)
    return references


def _repetition(body: Body, enabled: Attribute | None) -> Repetition | None:
    count, for_each = body.attributes.get("count"), body.attributes.get("for_each")
    given = [each for each in (count, for_each, enabled) if each]
    if len(given) > 1:
        what = f"{given[0].name} and {given[1].name} cannot both be set"
        raise error_at(given[1].pos, what, "Keep one of the two.", also=[given[0].pos])
    return (
        Repetition("count" if count else "for_each" if for_each else "enabled", given[0].expression())
        if given
        else None
    )


def _own_part(body: Body, arguments: frozenset[str], blocks: dict[str, int]) -> Body:
    """What is left for a provider or a module. In a `_` block, no name has a special meaning."""
    if not body.blocks and arguments.isdisjoint(body.attributes):
        return body
    own = Body(
        {name: each for name, each in body.attributes.items() if name not in arguments},
        [each for each in body.blocks if each.type not in blocks],
        body.has_json,
    )
    for each in body.blocks:
        if each.type in ("provisioner", "connection") and each.type in blocks:
            raise _provisioner(each)
        if each.type in blocks:
            check_labels(each, blocks[each.type])
        if each.type == "locals":
            raise error_at(each.pos, "a locals block must be at the top level")
    if escaped := at_most_one(body.blocks, "_"):
        for name in own.attributes.keys() & escaped.body.attributes.keys():
            raise error_at(escaped.body.attributes[name].pos, f"{name} is set twice", "Keep one of the two.")
        own.attributes |= escaped.body.attributes
        own.blocks += escaped.body.blocks
    return own


def _provisioner(block: Block) -> Exception:
    hint = "What a command does cannot be recorded or rolled back. Use user data or a provider's resource."
    return unsupported(block.pos, f"{block.type} blocks", hint)


def resource(block: Block, mode: Mode) -> Resource:
    type, name = name_of(block, 0), name_of(block)
    if (mode, type) == ("data", "terraform_remote_state"):
        raise unsupported(block.pos, "terraform_remote_state", "Pass those outputs in as variables.")
    body = block.body.with_blocks(RESOURCE_BLOCKS)
    own, lifecycle, enabled = _own_part(body, _RESOURCE_ARGUMENTS, RESOURCE_BLOCKS), _NO_LIFECYCLE, None
    if body.blocks and (written := at_most_one(body.blocks, "lifecycle")):
        arguments = ("enabled", *_MANAGED_LIFECYCLE) if mode == "resource" else ("enabled",)
        settings = only(written, arguments, {"precondition": 0, "postcondition": 0})
        lifecycle, enabled = _lifecycle(settings), settings.attributes.get("enabled")
    named = body.attributes.get("provider")
    provider = (
        provider_name(named.syntax()) if named else ProviderName(type.partition("_")[0], None, block.pos)
    )
    return Resource(
        mode, type, name, block.pos, own, provider, _repetition(body, enabled), _depends_on(body), lifecycle
    )


def _lifecycle(body: Body) -> Lifecycle:
    given = body.attributes.get
    lifecycle = Lifecycle(
        flag(given("create_before_destroy")),
        flag(given("prevent_destroy")),
        replace_triggered_by=[as_reference(each) for each in listed(given("replace_triggered_by"))],
        preconditions=conditions(body.blocks, "precondition"),
        postconditions=conditions(body.blocks, "postcondition"),
    )
    ignored = given("ignore_changes")
    if ignored and isinstance(word := ignored.syntax(), Reference) and (word.name, word.steps) == ("all", []):
        lifecycle.ignores_all = True
        return lifecycle
    for each in listed(ignored):
        if isinstance(each, Literal) and each.value.data == "*":
            raise error_at(each.pos, '"*" is not an attribute', "Write `ignore_changes = all`.")
        reference = as_reference(each)
        lifecycle.ignore_changes.append((path_of(reference, [reference.name, *reference.steps]), each.pos))
    return lifecycle


def module_call(block: Block) -> ModuleCall:
    blocks = {"lifecycle": 0, "_": 0}
    body = block.body.with_blocks(blocks)
    own = _own_part(body, _CALL_ARGUMENTS, blocks)
    for each in own.blocks:
        raise error_at(
            each.pos,
            f"a module takes no block named {shown(each.type)}",
            f"For a variable, write `{each.type} =`.",
        )
    lifecycle = at_most_one(body.blocks, "lifecycle")
    enabled = only(lifecycle, ("enabled",)).attributes.get("enabled") if lifecycle else None
    version = body.attributes.get("version")
    return ModuleCall(
        name_of(block),
        block.pos,
        required(body, "source", block).expression(),
        version.expression() if version else None,
        own.attributes,
        _passed_providers(body.attributes.get("providers")),
        _repetition(body, enabled),
        _depends_on(body),
    )


def _passed_providers(attribute: Attribute | None) -> dict[ProviderName, ProviderName]:
    if attribute is None:
        return {}
    if not isinstance(written := attribute.syntax(), ObjectConstructor):
        raise error_at(
            written.pos, "providers must be a map that is written out", "Write { aws = aws.west }."
        )
    passed: dict[ProviderName, ProviderName] = {}
    for key, value in written.items:
        if (inner := provider_name(key)) in passed:
            raise error_at(key.pos, f"{inner} is passed twice", "Keep one of the two.")
        passed[inner] = provider_name(value)
    return passed


def provider_block(block: Block) -> ProviderBlock:
    body = block.body.with_blocks({"_": 0})
    given = body.attributes.get
    if repeated := given("for_each"):
        raise unsupported(repeated.pos, "for_each on providers", "Give each provider an alias of its own.")
    for reserved in filter(None, map(given, ("count", "depends_on", "source"))):
        raise error_at(reserved.pos, f"a provider block cannot have {reserved.name}")
    alias = text(given("alias")) if given("alias") else None
    if alias is not None and not is_name(alias):
        raise error_at(body.attributes["alias"].pos, f"{shown(alias)} is not a valid alias")
    own = _own_part(body, frozenset({"alias", "version"}), {"_": 0})
    return ProviderBlock(
        ProviderName(name_of(block), alias, block.pos), block.pos, own, text(given("version"))
    )


def moved(block: Block) -> Moved:
    body = only(block, ("from", "to"))
    old, new = (endpoint(required(body, name, block).syntax()) for name in ("from", "to"))
    if (is_module(old), is_managed(old)) != (is_module(new), is_managed(new)):
        raise error_at(block.pos, "from and to must both be resources, data sources or modules")
    if old == new:
        raise error_at(block.pos, "from and to are the same", "Remove the block.")
    return Moved(old, new, block.pos)


def removed(block: Block) -> Removed:
    body = only(block, ("from",), {"lifecycle": 0, "provisioner": 1, "connection": 0})
    for each in body.blocks:
        if each.type != "lifecycle":
            raise _provisioner(each)
    written = required(body, "from", block)
    old, lifecycle = endpoint(written.syntax()), at_most_one(body.blocks, "lifecycle")
    if not is_managed(old):
        raise error_at(written.pos, "removed takes only a managed resource or a module", "Remove the block.")
    if any(key is not None for _, key in old):
        raise error_at(
            written.pos, "removed takes a whole resource or module, and not one instance", "Drop the key."
        )
    return Removed(
        old, flag(only(lifecycle, ("destroy",)).attributes.get("destroy") if lifecycle else None), block.pos
    )


def import_block(block: Block) -> Import:
    body = only(block, ("to", "id", "for_each", "provider"))
    for_each, provider = body.attributes.get("for_each"), body.attributes.get("provider")
    return Import(
        as_reference(required(body, "to", block).syntax()),
        required(body, "id", block).expression(),
        for_each.expression() if for_each else None,
        provider_name(provider.syntax()) if provider else None,
        block.pos,
    )
