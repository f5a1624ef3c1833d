"""What people and agents can ask for. Commands, MCP tools, the viewer and the server are faces of these functions.

Each takes the call and arguments that JSON can carry, and returns a `TypedDict`. `registry.py` lists them, with those
that live in a feature's own package.
"""
