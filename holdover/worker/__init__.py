"""The one process that holds the models and LanceDB, and how others reach it."""
