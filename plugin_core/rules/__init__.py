"""The person's rules.

`saving` makes one and changes its standing, and `giving` tells agents, leaving out what `instruction_files` say.
`keeping` holds an agent to a rule's check, as far as `trial` allows. The form of a check is in `plugin_core.checks`.
"""
