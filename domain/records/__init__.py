"""What deed knows of a resource or an output."""
