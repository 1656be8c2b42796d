"""holoeval."""
