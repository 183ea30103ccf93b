"""The library's face. Each method imports its handler when it is called, so a command loads only its own."""

from .changes import ChangingMethods
from .history import HistoryMethods
from .locks import SharingMethods
from .maintenance import KeepingMethods
from .records import RecordMethods
from .spec import WritingMethods
from .terraform import TerraformMethods


class Estate(
    WritingMethods,
    ChangingMethods,
    RecordMethods,
    HistoryMethods,
    KeepingMethods,
    SharingMethods,
    TerraformMethods,
):
    """One project: its spec, and the log of what was done with it.

    It prints nothing and never exits: whatever a user can mend is a `DeedError`. Secrets are in no result
    unless `reveal_sensitive` is given.
    """
