"""What a module's files say, before anything is evaluated for an instance of it."""
