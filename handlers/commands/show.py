"""`deed show`: one transaction, or a saved plan."""

from dataclasses import replace

from ..options import Command, Reveal
from ..project.session import Session
from ..queries.acts import policy_entry
from ..queries.policy_changes import changes_between_applies
from ..queries.revisions import transaction_of
from ..queries.transaction_view import TransactionView, transaction_view, with_changes


class Show(Command, Reveal):
    moment: str


def show(session: Session, command: Show) -> TransactionView:
    store = session.open_existing()
    row = transaction_of(store, command.moment)
    view = with_changes(store, transaction_view(store, row), reveal=command.reveal_sensitive)
    if row.opened.deed_version != "1.0.0" or row.opened.kind != "apply" or row.snapshot is None:
        return view
    # That release wrote no event for a change of policy, so the two specs are compared.
    found = changes_between_applies(store, store.history.last_apply(before=row.seq), row)
    return replace(
        view, changes=(*(view.changes or ()), *(policy_entry(each.policy, each.change) for each in found))
    )
