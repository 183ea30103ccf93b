"""deed makes real infrastructure match a CUE specification, and keeps every step in a log."""
