"""A secret that a person typed into a note stays in their file, and goes nowhere else."""

import pytest

from tests.support.repositories import git

SECRET = "Wint3rmwe206"


@pytest.mark.parametrize("line", [f"DB_PASSWORD={SECRET}", f"<private>{SECRET}</private>"])
def test_it_reaches_no_other_machine_and_outlasts_their_edits(line, laptop, desktop, remote):
    laptop.sync()
    (path := laptop.root / "database.md").write_text(typed := f"# Database\n\n{line}\n\nIt is in Oslo.\n\nAsk Sam.\n")
    for machine in (laptop, desktop, laptop):
        machine.sync()
    assert path.read_text() == typed and desktop.holds("Oslo") and laptop.sync().sent == 0

    theirs = desktop.root / "database.md"
    theirs.write_text(theirs.read_text().replace("Ask Sam", "Ask Kim"))
    for machine in (desktop, laptop, desktop):
        machine.sync()
    assert path.read_text() == typed.replace("Ask Sam", "Ask Kim") and laptop.files().keys() == desktop.files().keys()

    theirs.write_text("It has moved.\n")
    for machine in (desktop, laptop, desktop):
        machine.sync()
    assert laptop.holds(SECRET) and not desktop.holds(SECRET)
    assert SECRET.encode() not in git(remote, "log", "-p", "main")
