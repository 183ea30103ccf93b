"""Where the desired side of a plan comes from. The log keeps it as a recipe, from which a replay starts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from ...domain.address import Address
from ...domain.config.nodes import Declaration, Snapshot
from ...domain.events import Position
from ...domain.immutable import immutable

if TYPE_CHECKING:
    from ...domain.plans.capture import Capture
    from .plan_file import SavedPlan

NOTHING_DECLARED = Declaration({})


@immutable
class WorkingTree:
    """The spec as it was loaded. A destroy or a drift read may have none."""

    snapshot: Snapshot | None = None
    declaration: Declaration = NOTHING_DECLARED
    capture: "Capture | None" = None  # stands in for every read
    reads_all: bool = False  # whatever ages the spec declares


@immutable
class Revision:
    number: int
    records_only: bool = False


@immutable
class RevertedTransaction:
    txn: str
    only: tuple[str, ...] = ()  # as it was typed. The plan's own names all that is affected


@immutable
class Adoption:
    """A creation in doubt, whose object exists."""

    txn: str
    resource: str


@immutable
class SavedPlanPart:
    """What is left of a saved plan, or the part of that which `only` and `exclude` leave."""

    position: Position  # where it was made
    only: tuple[str, ...] = ()
    done: frozenset[Address] = frozenset()  # by its earlier applies
    file: "SavedPlan | None" = None  # a replay has the log's copy of its answers instead
    exclude: tuple[str, ...] = ()
    of: Revision | RevertedTransaction | None = None  # None: it is a plan of the working tree


Source: TypeAlias = WorkingTree | Revision | RevertedTransaction | Adoption | SavedPlanPart


def recipe_of(source: Source) -> dict[str, Any]:
    match source:
        case WorkingTree():
            return {}
        case Revision():
            return {"rollback": source.number, "records_only": source.records_only}
        case RevertedTransaction():
            return {"revert": source.txn, "only": source.only}
        case Adoption():
            return {"adopt": [source.txn, source.resource]}
        case SavedPlanPart():
            return {
                "saved": source.position.model_dump(),
                "done": sorted(source.done),
                "only": source.only,
                "exclude": source.exclude,
                **({"of": recipe_of(source.of)} if source.of else {}),
            }


def source_of(recipe: Mapping[str, Any]) -> Source:
    match recipe:
        case {"rollback": number, "records_only": records_only}:
            return Revision(number, records_only)
        case {"revert": txn}:
            return RevertedTransaction(txn, tuple(recipe.get("only", ())))
        case {"adopt": [txn, resource]}:
            return Adoption(txn, resource)
        case {"saved": position, "done": done, "only": only}:
            exclude, of = tuple(recipe.get("exclude", ())), undoing_in(recipe.get("of", {}))
            return SavedPlanPart(Position(**position), tuple(only), frozenset(done), exclude=exclude, of=of)
    return WorkingTree()


def undoing_in(recipe: Mapping[str, Any]) -> Revision | RevertedTransaction | None:
    source = source_of(recipe)
    return source if isinstance(source, Revision | RevertedTransaction) else None
