"""Is the reply right? Readers find the answer in a reply, and metrics compare it with the references."""
