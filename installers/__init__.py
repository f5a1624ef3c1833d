"""One module per host that plans edits, and one writer that makes them."""
