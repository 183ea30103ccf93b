"""A deterministic simulation of a team, its cloud and its failures. `scripts/simulate.py` runs it."""
