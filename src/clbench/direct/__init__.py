"""Answers and verdicts without containers."""
