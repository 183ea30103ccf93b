"""What a spec declares, whatever its language."""
