"""Carrying a plan out, for every command that changes something real."""
