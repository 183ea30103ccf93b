"""The `Provider` interface, its implementations, and installing them."""
