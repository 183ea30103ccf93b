"""Who may do what to an estate, as its own log says."""
