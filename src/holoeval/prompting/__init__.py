"""Items to requests: perturbations, in-context examples, methods. Pure."""
