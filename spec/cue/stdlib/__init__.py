"""CUE's standard library."""
