"""LanceDB's tables, and keeping them in step with the catalog."""
