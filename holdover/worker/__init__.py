"""The one process that holds the models, and how others reach it."""
