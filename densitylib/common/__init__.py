"""Small helpers that any other folder may use."""
