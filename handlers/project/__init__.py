"""A project's settings, files, log and providers, as one command holds them."""
