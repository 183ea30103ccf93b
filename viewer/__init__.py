"""The read-only server behind `deed serve`, and its page."""
