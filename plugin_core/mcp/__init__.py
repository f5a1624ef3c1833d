"""The operations as MCP tools, and their results as text for a model."""
