"""The log, its sealing and signing, and the projections that follow it."""
