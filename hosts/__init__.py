"""One package for each host, which holds all that holdover knows about it."""
