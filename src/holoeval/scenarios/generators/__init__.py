"""Items that are made from a seed, and need no download."""
