"""Generated code, run where it can do no harm. A verdict is stored and reused like any reply."""
