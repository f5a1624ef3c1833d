"""A vault on a drive that is not always there."""

import json
import shutil

import pytest

from tests.support.conversation import Conversation


@pytest.fixture
def drive(holdover, home):
    holdover.vault = home / "drive" / "memory"
    holdover.configure(f"vault = {json.dumps(str(holdover.vault))}")
    holdover.run("remember", "The walrus is staging.", "--pin")
    return holdover.vault


@pytest.mark.parametrize("leaves_a_folder", [True, False])
def test_writes_are_refused_until_it_returns_and_capture_catches_up(leaves_a_folder, holdover, drive, home):
    chat = Conversation(holdover).exchange("Before.", "One.")
    holdover.settle()
    drive.rename(home / "unmounted")
    if leaves_a_folder:
        drive.mkdir()
    for command in (["remember", "Prices are in cents."], ["sweep"], ["sync"], ["reindex"], ["export", home / "all"]):
        refused = holdover.run(*command, check=False)
        assert refused.returncode == 1 and "is missing" in refused.stderr, command
    assert "is missing" in holdover.run("doctor", check=False).stdout
    chat.exchange("Meanwhile.", "Two.")
    holdover.stop()
    assert "walrus" in Conversation(holdover).start()
    assert list(drive.glob("*")) == []

    shutil.rmtree(drive, ignore_errors=True)
    (home / "unmounted").rename(drive)
    holdover.run("sweep")
    assert [each["text"] for each in holdover.messages()] == ["Before.", "One.", "Meanwhile.", "Two."]
    assert holdover.found("walrus") == ["The walrus is staging."]


def test_one_that_is_lost_for_good_is_written_again_from_the_index(holdover, drive):
    Conversation(holdover).exchange("Before.", "One.")
    holdover.settle()
    shutil.rmtree(drive)
    holdover.run("reindex", "--rebuild-vault")
    assert [each["text"] for each in holdover.messages()] == ["Before.", "One."]
    assert holdover.found("walrus") == ["The walrus is staging."]
