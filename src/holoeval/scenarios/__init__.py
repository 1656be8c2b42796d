"""Items, from a user's file."""
