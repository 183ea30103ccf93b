"""The command line: parse, call `Estate`, print."""
