"""The one kind of error that people are meant to read."""


class HoldoverError(Exception):
    """An expected failure. Its message names the cause and the fix; any other exception is a bug."""


class RateLimited(HoldoverError):
    """A service answered 429, or a host's plan is used up for now."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds
        """How long to wait, if it said."""
