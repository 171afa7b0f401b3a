"""What surrounds the photo in the main window."""
