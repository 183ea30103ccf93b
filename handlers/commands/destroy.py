"""`deed destroy`: an apply with nothing declared."""

from ..operations.apply_result import ApplyResult
from ..operations.operation import Approval
from ..project.session import Session
from .apply import Apply, apply


class Destroy(Apply):
    # Without their flags, since none of these can change what a destroy does.
    destroy: bool = True
    delete_unmanaged: bool = False
    supersede: tuple[str, ...] = ()


def destroy(session: Session, command: Destroy, approval: Approval) -> ApplyResult:
    return apply(session, command, approval)
