"""Is the candidate better or worse than the baseline, or is that noise?"""
