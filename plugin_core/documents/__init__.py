"""Bringing in files and web pages. This runs in the process that asks, since the files and the network are its."""
