"""The photo on screen."""
