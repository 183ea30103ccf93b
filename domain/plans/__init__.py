"""Plans: their changes, their order, and the events of carrying one out."""
