"""`deed checkpoint`: a signed note of the log's size and root, to keep out of deed's users' reach."""

from ...store.checkpoint import Checkpoint
from ...store.link_tree import LinkTree
from ..project.session import Session


def checkpoint(session: Session) -> Checkpoint:
    store = session.open_existing()
    session.check_remembered_head(store)  # or it could contradict one that was signed before
    with store.projections.frozen():
        head = store.position()
        root = LinkTree(store.projections.database).root(head.link)
    return Checkpoint.signed(head.estate, head.link, root, session.caller.signer)
