"""What people and agents can ask for. Commands, MCP tools and the viewer are faces of these functions.

Each takes the call and arguments that JSON can carry, and returns such data too. `registry.py` lists them.
"""
