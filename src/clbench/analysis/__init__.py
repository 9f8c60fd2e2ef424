"""Pure functions from records to figures."""
