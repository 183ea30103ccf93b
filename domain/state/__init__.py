"""The state that events add up to, and the decisions that change it."""
