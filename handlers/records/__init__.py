"""Commands for the records."""
