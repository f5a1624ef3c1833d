"""The files that are the truth: Markdown notes, JSON Lines history and tombstones."""
