"""Faster convolutions for the CPU, compiled for the user's processor, and how they get into a network."""
