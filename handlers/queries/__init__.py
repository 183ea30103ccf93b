"""Reading the log for several commands: revisions, records and transactions."""
