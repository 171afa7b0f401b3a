"""A faster 3×3 convolution for the CPU, compiled for the user's processor when first used."""
