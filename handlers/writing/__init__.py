"""Commands for writing a spec."""
