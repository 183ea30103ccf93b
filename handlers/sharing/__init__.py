"""Commands for working beside others, and after a crash."""
