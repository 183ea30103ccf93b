"""Going back to an earlier revision, or undoing one transaction."""
