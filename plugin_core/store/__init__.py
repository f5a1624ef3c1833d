"""The vault with its two SQLite databases. All SQL is in this package, but for that about rules."""
