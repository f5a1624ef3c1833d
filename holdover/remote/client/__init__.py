"""The side of a machine that keeps its memory on a server."""
