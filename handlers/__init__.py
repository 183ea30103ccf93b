"""A command in, events appended, a result out. Commands are grouped as in `estate/` and in `cli/`."""
