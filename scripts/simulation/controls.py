"""What `--exclude` and `replace_triggered_by` promise, judged from the calls that reached the cloud."""

from itertools import pairwise

from .process import CloudCall, Process
from .stored import StoredLog


def excluded_but_changed(process: Process) -> list[str]:
    excluded = {value for flag, value in pairwise(process.arguments) if flag == "--exclude"}
    return [call.address for call in process.calls if call.address in excluded]


class OwedReplacements:
    """The objects whose trigger has changed, for as long as nobody has done anything that waives that."""

    def __init__(self) -> None:
        self._serials: set[int] = set()

    def note_call(self, process: Process, call: CloudCall, log: StoredLog) -> None:
        is_from_the_spec = process.arguments[0] == "apply" and ".plan" not in " ".join(process.arguments)
        has_deleted_it = any(
            (each.operation, each.address) == ("delete", call.address) for each in process.calls
        )
        is_a_change = call.operation == "update" or (call.operation == "create" and has_deleted_it)
        if not (is_from_the_spec and is_a_change) or process.has_met_others:
            return
        records = log.by_address()
        for address, declared in process.spec.items():
            is_in_place = not (declared.moved_from or declared.waits_for)
            current = records[address].current if is_in_place and address in records else None
            if current and declared.trigger == (call.address, ""):
                self._serials.add(current["serial"])

    def note_command(self, process: Process, log: StoredLog) -> None:
        if process.arguments[0] in ("rollback", "revert") or process.arguments[:2] in (
            ["state", "untaint"],
            ["state", "rm"],
        ):
            self.waive()
        if process.arguments[0] == "apply":
            self._serials = {
                serial
                for serial in self._serials
                if any(at in process.spec and process.spec[at].trigger for at in log.holders(serial))
            }

    def waive(self) -> None:
        self._serials.clear()

    def unpaid(self, log: StoredLog) -> list[str]:
        return [address for serial in sorted(self._serials) for address in log.holders(serial)]
