"""Entry points: the hook client, the worker and the command line. Every hook imports this file, so it stays empty."""

__version__ = "0.2.0"
