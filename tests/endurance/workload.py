"""What the endurance tests share: their size, their made-up talk, and the way they report."""

import os

LONG = bool(os.environ.get("ENDURANCE_LONG"))
SEED = int(os.environ.get("ENDURANCE_SEED", 1))

_SUBJECTS = ("invoice export", "login form", "retry queue", "search page", "billing job", "audit log", "image cache")
_TROUBLES = ("times out", "leaks memory", "drops rows", "fails on Mondays", "logs twice", "ignores the locale")
_REMEDIES = ("a smaller batch", "an index", "a lock", "a longer timeout", "streaming", "an upgrade of the driver")


def exchange(random, label):
    """A prompt and its reply. The label makes both unique."""
    subject, trouble, remedy = (random.choice(each) for each in (_SUBJECTS, _TROUBLES, _REMEDIES))
    return f"The {subject} {trouble} in case {label}. Why?", f"In case {label} the {subject} needs {remedy}."


def report(title, figures):
    print(f"\n{title} (seed {SEED}, load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)")
    for name, value in figures.items():
        print(f"  {name}: {value}")
