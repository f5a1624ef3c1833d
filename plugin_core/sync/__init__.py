"""Keeping a vault in step with a git remote."""
