"""Whatever calls a model in bulk."""
