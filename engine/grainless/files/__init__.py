"""Photo files: opening them, and saving them with nothing lost."""
