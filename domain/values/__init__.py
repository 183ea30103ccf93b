"""Values, their schemas, and their stored form."""
