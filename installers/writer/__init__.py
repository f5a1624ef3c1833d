"""Making and undoing the edits that installers describe, without damaging the rest of a file."""
