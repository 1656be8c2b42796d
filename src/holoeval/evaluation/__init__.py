"""The plans: which requests a scenario needs next, and which cells come of the replies."""
