"""The window and the command: two doors to the `grainless` engine."""
