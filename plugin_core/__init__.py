"""The memory itself. Nothing in this package knows a host."""
