"""Finding chunks in all of history: through LanceDB, and for the newest, by reading them all."""
