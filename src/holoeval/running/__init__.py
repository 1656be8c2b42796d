"""Get each distinct request answered once: scheduling, retries, budget and the store."""
