"""OpenTofu's values: each has a type, even when null or unknown, and may be marked sensitive or ephemeral."""
