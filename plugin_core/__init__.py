"""The memory itself. Nothing in this package knows a host."""

import sys

if sys.version_info < (3, 11, 5):
    from plugin_core.util.possessive import mend_possessive_groups

    mend_possessive_groups()
