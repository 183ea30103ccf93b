"""The library's face. Each method imports its handler when it is called, so a command loads only its own."""

from .changes import ChangeMethods
from .history import HistoryMethods
from .locks import LockMethods
from .maintenance import MaintenanceMethods
from .records import RecordMethods
from .spec import SpecMethods
from .team import TeamMethods
from .terraform import TerraformMethods


class Estate(
    SpecMethods,
    ChangeMethods,
    RecordMethods,
    HistoryMethods,
    MaintenanceMethods,
    LockMethods,
    TeamMethods,
    TerraformMethods,
):
    """One project: its spec, and the log of what was done with it.

    It prints nothing and never exits: whatever a user can mend is a `DeedError`. Secrets are in no result
    unless `reveal_sensitive` is given.
    """
