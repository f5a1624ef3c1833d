"""A full disk and a read-only vault, met in the middle of a session by a user whom permissions bind.

Each case runs this file again in namespaces of its own, with a small file system and without root's powers.
"""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.conversation import Conversation
from tests.support.environment import CHECKOUT
from tests.support.marks import slow
from tests.support.processes import eventually
from tests.support.product import Holdover

RULE = "Prices are in cents."
LONG = ("Long. " * 5_000).strip()


@contextmanager
def full_disk(product):
    filler = product.root / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    yield "No space left"
    filler.unlink()


@contextmanager
def read_only_vault(product):
    subprocess.run(["chmod", "-R", "a-w", product.vault], check=True)
    yield "Permission denied"
    subprocess.run(["chmod", "-R", "u+w", product.vault], check=True)


def live_through(fault, has_worker):
    assert os.geteuid() != 0
    product = Holdover(Path.home())
    product.configure('model = "none"')
    try:
        product.run("remember", RULE, "--pin")
        chat = Conversation(product).exchange("Before.", "One.")
        product.settle()
        if not has_worker:
            product.stop()
        with fault(product) as cause:
            chat.ask("Meanwhile.")  # Each hook must exit with 0, and print no error.
            chat.exchange("Meanwhile.", LONG)
            other = Conversation(product)
            assert RULE in other.start() or fault is full_disk
            other.exchange("Elsewhere.", "Two.")
            assert product.run("remember", "Refused.", check=False).returncode == 1
            doctor = product.run("doctor", check=False)
            problems = [line for line in doctor.stdout.splitlines() if line.startswith("problem")]
            assert doctor.returncode == 1 and cause in str(problems), doctor
        chat.exchange("After.", "Three.")
        assert RULE in Conversation(product).start()
        said = {"Before.", "One.", "Meanwhile.", LONG, "Elsewhere.", "Two.", "After.", "Three."}
        eventually(lambda: sorted(each["text"] for each in product.messages()) == sorted(said))
        product.settle()
        assert "Elsewhere." in product.found("Elsewhere")
        product.run("doctor")
    finally:
        product.stop()


@pytest.mark.parametrize(
    ("fault", "worker"),
    [
        ("full_disk", "running"),
        *slow(("full_disk", "stopped"), ("read_only_vault", "running"), ("read_only_vault", "stopped")),
    ],
)
def test_the_host_goes_on_doctor_says_why_and_nothing_is_lost(fault, worker, home):
    (home / ".holdover").mkdir()
    script = 'mount -t tmpfs -o size=16m,mode=700 tmpfs "$HOME/.holdover" && exec unshare --map-user=1000 "$@"'
    inside = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if not shutil.which("unshare") or subprocess.run([*inside, "true"], capture_output=True).returncode:
        pytest.skip("this system does not allow private namespaces")
    command = [*inside, sys.executable, "-m", "tests.safety.test_ordinary_user", fault, worker]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


if __name__ == "__main__":
    live_through(globals()[sys.argv[1]], has_worker=sys.argv[2] == "running")
