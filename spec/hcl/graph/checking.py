"""What can be found wrong in a module before anything is evaluated, even in a block with no instances."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from ..config.addresses import path_of
from ..config.blocks import Condition, ModuleCall, ProviderBlock, Resource
from ..config.providers import source_of
from ..config.targets import ROOTS, Target, target_of
from ..config.tree import Configuration, ModuleTree
from ..errors import Pos, error_at, near, position_of
from ..expressions.evaluator import follow
from ..expressions.scope import Scope
from ..syntax.references import Uses
from ..syntax.tree import Expression, Literal, Reference, Step
from ..values.value import unknown
from .bodies import CheckedBody, checked_body
from .schemas import Schemas, Shape


class Trigger(NamedTuple):
    """One entry of `replace_triggered_by`."""

    resource: str
    key: Expression | None
    path: tuple[str | int, ...]
    pos: Pos


@dataclass(slots=True)
class CheckedResource:
    shape: Shape
    body: CheckedBody
    uses: Uses  # of its body, conditions and triggers
    triggers: list[Trigger]


@dataclass(slots=True)
class CheckedModule:
    resources: dict[Resource, CheckedResource] = field(default_factory=dict)
    providers: dict[ProviderBlock, tuple[CheckedBody, Uses]] = field(default_factory=dict)
    uses: dict[Expression, Uses] = field(default_factory=dict)  # of each expression outside those bodies


def check_modules(configuration: Configuration, schemas: Schemas) -> dict[ModuleTree, CheckedModule]:
    """A module that is called many times is checked once."""
    done: dict[tuple[object, ...], CheckedModule] = {}
    checked = {}
    for tree in configuration.root.walk():
        key = tree.module, *(child.module for child in tree.children.values())
        if key not in done:
            done[key] = _Checker(configuration, tree, schemas).check()
        checked[tree] = done[key]
    for output in configuration.root.module.outputs.values():
        if output.ephemeral and not configuration.key:
            raise error_at(
                output.pos, "an output of the root module cannot be ephemeral", "It would be recorded."
            )
    return checked


def check_expression(configuration: Configuration, schemas: Schemas, written: Expression) -> None:
    _Checker(configuration, configuration.root, schemas).expressions([written])


def _parts(conditions: Iterable[Condition]) -> list[Expression]:
    return [part for each in conditions for part in (each.condition, each.message)]


class _Checker:
    def __init__(self, configuration: Configuration, tree: ModuleTree, schemas: Schemas) -> None:
        self._configuration, self._tree, self._module, self._schemas = (
            configuration,
            tree,
            tree.module,
            schemas,
        )
        self._checked = CheckedModule()
        self._shapes = {
            each: schemas.of_resource(source_of(tree.module, each.provider.name), each)
            for each in tree.module.resources.values()
        }

    def check(self) -> CheckedModule:
        module = self._module
        for variable in module.variables.values():
            self.expressions(_parts(variable.validations))
        self.expressions(each.expression() for each in module.locals.values())
        for output in module.outputs.values():
            self.expressions([output.value, *_parts(output.preconditions), *output.depends_on])
        for call in module.calls.values():
            self._meta_arguments(call)
            self.expressions((each.expression() for each in call.arguments.values()), call)
        for resource in module.resources.values():
            self._resource(resource)
        for block in module.providers.values():
            shape, uses = self._schemas.of_provider(source_of(module, block.name.name)), Uses()
            body = (
                CheckedBody()
                if block.is_empty
                else checked_body(block.body, shape, f"the provider {block.name}", block.pos, uses)
            )
            self._references(uses, None)
            self._checked.providers[block] = body, uses
        for check in module.checks:
            self.expressions(_parts(check.assertions))
        for each in module.imports:
            keys = [step for step in each.to.steps if isinstance(step, Expression)]
            self.expressions([each.for_each] if each.for_each else [])
            self.expressions([each.id, *keys], bound=frozenset({"each"} if each.for_each else ()))
        return self._checked

    def expressions(
        self,
        written: Iterable[Expression],
        owner: ModuleCall | None = None,
        bound: frozenset[str] = frozenset(),
    ) -> None:
        for each in written:
            self._checked.uses[each] = uses = Uses().add(each, bound)
            self._references(uses, owner)

    def _meta_arguments(self, block: Resource | ModuleCall) -> None:
        if block.repetition:
            self.expressions([block.repetition.expression])
        self.expressions(block.depends_on)
        for reference in block.depends_on:
            target = target_of(reference)
            rest = reference.steps[target.taken :]
            if target.kind == "resource" and (len(rest) > 1 or (rest and isinstance(rest[0], str))):
                raise error_at(reference.pos, "depends_on takes whole resources, and not their attributes")

    def _resource(self, resource: Resource) -> None:
        self._meta_arguments(resource)
        shape, lifecycle, uses = self._shapes[resource], resource.lifecycle, Uses()
        body = checked_body(resource.body, shape, resource.type, resource.pos, uses)
        for each in (*_parts(lifecycle.preconditions), *lifecycle.replace_triggered_by):
            uses.add(each)
        self._references(uses, resource)
        if lifecycle.postconditions:
            afterwards = Uses()
            for each in _parts(lifecycle.postconditions):
                afterwards.add(each)
                uses.add(each)
            self._references(afterwards, resource, has_self=True)
        for path, pos in lifecycle.ignore_changes:
            if not shape.has(name := str(path[0])):
                raise error_at(pos, f"{resource.type} has no attribute {name}", near(name, shape.names))
        triggers = [self._trigger(each) for each in lifecycle.replace_triggered_by]
        self._checked.resources[resource] = CheckedResource(shape, body, uses, triggers)

    def _trigger(self, reference: Reference) -> Trigger:
        kind, name, taken = target_of(reference)
        if kind != "resource" or self._module.resources[name].mode != "resource":
            hint = "To follow another value, put it in the input of a terraform_data."
            raise error_at(reference.pos, "replace_triggered_by takes only managed resources", hint)
        rest = reference.steps[taken:]
        key = rest[0] if rest and isinstance(rest[0], Expression) else None
        if (
            key is not None
            and not isinstance(key, Literal)
            and not (
                isinstance(key, Reference) and target_of(key)[:2] in (("count", "index"), ("each", "key"))
            )
        ):
            raise error_at(key.pos, "an index here can only be a literal, count.index or each.key")
        return Trigger(name, key, path_of(reference, rest[key is not None :]), reference.pos)

    def _references(self, uses: Uses, owner: Resource | ModuleCall | None, *, has_self: bool = False) -> None:
        module = self._module
        for reference, _ in uses.references:
            kind, name, taken = target = target_of(reference)
            if kind == "resource":
                self._resource_reference(reference, target, owner)
            elif kind in ("var", "local", "module"):
                declared = (
                    module.variables if kind == "var" else module.locals if kind == "local" else module.calls
                )
                if name not in declared:
                    raise error_at(reference.pos, f"{kind}.{name} is not declared", near(name, declared))
                if kind == "module":
                    self._note_deprecated_output(name, reference.steps[taken:], reference.pos)
            elif kind in ("count", "each"):
                needed = "count" if kind == "count" else "for_each"
                if not (owner and owner.repetition and owner.repetition.kind == needed):
                    raise error_at(
                        reference.pos, f"{kind}.{name} exists only within a block that has {needed}"
                    )
            elif kind == "self":
                if not (has_self and isinstance(owner, Resource)):
                    raise error_at(reference.pos, "self exists only within a postcondition")
                self._attributes(owner, reference.steps, reference.pos)

    def _note_deprecated_output(self, call: str, steps: list[Step], pos: Pos) -> None:
        name = next((step for step in steps[:2] if isinstance(step, str)), "")
        output = self._tree.children[call].module.outputs.get(name)
        if output and output.deprecated:
            self._configuration.notes.append(f"{position_of(pos)}: {name} is deprecated: {output.deprecated}")

    def _resource_reference(
        self, reference: Reference, target: Target, owner: Resource | ModuleCall | None
    ) -> None:
        name, steps, pos = target.name, reference.steps[target.taken :], reference.pos
        if (resource := self._module.resources.get(name)) is None:
            raise error_at(
                pos,
                f"{name} is not declared",
                near(name, self._module.resources) or near(reference.name, ROOTS),
            )
        if resource is owner:
            raise error_at(pos, f"{name} refers to itself", "In a postcondition, write self.")
        is_repeated = resource.repetition is not None and resource.repetition.kind != "enabled"
        if steps and isinstance(steps[0], str) and resource.repetition and is_repeated:
            raise error_at(
                pos,
                f"{name} has {resource.repetition.kind}, so it needs a key",
                f"Write {name}[KEY].{steps[0]}.",
            )
        if steps and isinstance(steps[0], Literal) and not is_repeated:
            raise error_at(pos, f"{name} has no count or for_each, so it takes no key", "Remove the key.")
        self._attributes(resource, steps[1:] if steps and isinstance(steps[0], Literal) else steps, pos)

    def _attributes(self, resource: Resource, steps: list[Step], pos: Pos) -> None:
        """As far as they are written out. Not even `try` excuses a name that the schema lacks."""
        if not steps or not isinstance(name := steps[0], str):
            return
        shape = self._shapes[resource]
        if not shape.has(name):
            raise error_at(pos, f"{resource.type} has no attribute {name}", near(name, shape.names))
        if rest := list(takewhile(lambda step: isinstance(step, str | Literal), steps[1:])):
            scope = Scope(self._configuration.host())
            follow(unknown(shape.member_type(name)), rest, pos, scope)
            for problem in scope.problems:
                raise problem.error()
