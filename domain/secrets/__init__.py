"""What is secret, and hiding it."""
