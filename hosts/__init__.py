"""One adapter per host."""
