"""Code that also runs inside task containers: standard library, `openai` and relative imports only."""
