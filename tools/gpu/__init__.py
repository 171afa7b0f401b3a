"""Training fast enough to keep a large GPU busy."""
