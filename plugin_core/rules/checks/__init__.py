"""A rule's check: data that says at which moment the rule would be broken.

`form` reads one, `firing` follows a session with it, and `cues` lets the hook client pass over all other calls.
"""
