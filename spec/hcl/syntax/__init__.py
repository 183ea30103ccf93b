"""HCL's native and JSON syntax, read into one tree."""
