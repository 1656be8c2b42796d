"""Results for people and for other programs: terminal tables and exports."""
