"""Commands for taking in what exists already, and for leaving again."""
