"""`deed team`."""
