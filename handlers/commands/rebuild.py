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
    store = session.history()
    return Rebuilt(store.position().link, len(store.present.addresses()), store.present.last_revision())
