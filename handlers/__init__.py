"""One file per command: a command in, events appended, a result out."""
