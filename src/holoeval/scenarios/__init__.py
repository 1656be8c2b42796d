"""Items, from a user's file or the catalogue."""
