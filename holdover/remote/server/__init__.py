"""`holdover serve`."""
