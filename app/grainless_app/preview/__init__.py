"""What the window shows, as arrays. No Qt, and no torch until a photo is restored."""
