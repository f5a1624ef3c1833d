"""The system's own Python may be older than the tests': Debian 12 has 3.11.2."""

import subprocess
import sys

import pytest

from tests.support.environment import CHECKOUT

REDACT = "import sys; from plugin_core.redaction import redact; print(redact(sys.argv[1]))"


@pytest.mark.parametrize("python", [sys.executable, "/usr/bin/python3"])
def test_a_secret_that_a_possessive_group_finds_is_redacted(python):
    if subprocess.run(f'"{python}" -c "import tomllib"', shell=True, capture_output=True).returncode:
        pytest.skip("needs Python 3.11 or later there")
    text = "machine example.com\nlogin bob\npassword swordfish\n"
    redacted = subprocess.check_output([python, "-B", "-c", REDACT, text], cwd=CHECKOUT, text=True)
    assert "login bob" in redacted and "swordfish" not in redacted
