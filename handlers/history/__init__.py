"""Commands for the past."""
