"""Forgetting a memory for good, or muting it so that no agent is given it unasked.

`forget` works out all that must go with what was named. `erase` writes the tombstones, once `remainders` has kept what
else a message said and `unlinking` has mended other notes. With a server, `unsent` does this machine's part.
The store then deletes whatever has a tombstone, wherever that came from.
"""
