"""Holding a provider's result to the constraints that the spec puts on it."""

from ..domain.values.value import UNKNOWN, Marked, value_at
from .configuration import attributes_of, failed
from .cue.source import NOWHERE
from .cue.vertex import DIRECT, NO_ENV, Data, Vertex, Via
from .sites import Site
from .views import shape_within, view


def constrained_results(site: Site, struct: Vertex) -> list[str]:
    """The computed attributes on which the author put a constraint, and no value."""
    return [
        label
        for label, _ in attributes_of(site, struct)
        if (attribute := site.block.attributes.get(label)) is not None
        and attribute.computed
        and site.as_written(struct, label) is None
    ]


def check_result(site: Site, vertex: Vertex, labels: list[str], result: Marked) -> None:
    ev = site.host.ev
    struct = ev.default(vertex)
    for label in labels:
        arc, value = struct.arcs[label], value_at(result.value, (label,))
        data = view(UNKNOWN, value, shape_within(site.block, label), result.secret, (label,))
        constraints = [each for each in arc.conjuncts if not each[0].pos.source.generated]
        both = Vertex(
            struct,
            label,
            [
                (Data(NOWHERE, data), NO_ENV, DIRECT),
                *((expr, env, Via(trace=via.trace)) for expr, env, via in constraints),
            ],
        )
        both.pos = arc.pos
        if (failure := ev.validate(both)) is not None:
            error = failed(both, failure.but(secret=() in result.secret))
            error.hint = "The provider's result breaks a constraint that the spec puts on it."
            raise error
