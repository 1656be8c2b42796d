"""Other tools' logs to our records."""
