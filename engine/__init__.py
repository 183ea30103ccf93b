"""The graph walk: plans and applies through providers, and hands events to its caller."""
