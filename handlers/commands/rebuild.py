"""`deed rebuild`: make the projections again from the events."""

from dataclasses import dataclass

from ..project.session import Session


@dataclass(frozen=True, slots=True)
class Rebuilt:
    link: int
    records: int
    revisions: int


def rebuild(session: Session) -> Rebuilt:
    session.rebuild_projections()
    store = session.open_existing()
    return Rebuilt(store.position().link, len(store.state.addresses()), store.state.last_revision())
