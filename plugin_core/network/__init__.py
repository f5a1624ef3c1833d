"""Every request that the core makes to another machine."""
