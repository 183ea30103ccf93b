"""`deed show`: one transaction, or a saved plan."""

from ..options import Command, Reveal
from ..project.session import Session
from ..queries.revisions import transaction_of
from ..queries.transaction_view import TransactionView, transaction_view, with_changes


class Show(Command, Reveal):
    moment: str


def show(session: Session, command: Show) -> TransactionView:
    store = session.open_existing()
    view = transaction_view(store, transaction_of(store, command.moment))
    return with_changes(store, view, reveal=command.reveal_sensitive)
