"""The person's rules.

What is one:  `rulebook` tells rules from candidates, and `checks` has the form of a check and when it fires.
Making one:   `phrases` finds an outright request, `preferences` serves `remember`, and `saving` saves for everyone.
Giving them:  `giving` tells agents, leaving out what `instruction_files` say already.
Keeping them: `keeping` holds an agent to a check as far as `trial` allows, and `rule_log` counts what happened.
The person:   `deciding` lists, accepts and rejects, and `taking_back` mutes the words behind a rejected rule.
"""
