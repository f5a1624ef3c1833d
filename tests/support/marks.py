"""Choosing which of a test's cases the quick run keeps."""

import pytest


def slow(*cases):
    """For `parametrize`: cases that try the same promise again, and so run only with `scripts/test.py --all`."""
    return [pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow) for case in cases]
