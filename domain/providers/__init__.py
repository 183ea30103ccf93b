"""What deed and a provider owe each other, and how a provider is named and pinned."""
