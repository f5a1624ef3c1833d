"""From a query to ranked memories. Only the worker imports the modules that load LanceDB or a model."""
