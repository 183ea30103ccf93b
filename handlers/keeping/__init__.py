"""Commands for proving the log sound, and keeping it and its keys."""
