"""Whether a prompt gets any memory, and what it gets."""
