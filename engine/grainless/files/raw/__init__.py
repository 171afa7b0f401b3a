"""Camera RAW files in, and DNG files out."""
