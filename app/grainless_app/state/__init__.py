"""What is open, what is chosen and what is shown, as plain values and arrays. No Qt."""
