"""Finding, checking and caching provider programs."""
