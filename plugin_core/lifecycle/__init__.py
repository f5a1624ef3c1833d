"""The four moments of a session: brief, recall, checkpoint and capture."""
