"""The one kind of error that people are meant to read."""


class HoldoverError(Exception):
    """An expected failure. Its message names the cause and the fix; any other exception is a bug."""
