"""The optional language model. It is off by default, capped by the day, and never on the path of a hook."""
