"""An agent lists, reads and deletes a note's attachments with the tools that it has."""

import base64

from tests.support.agent import over_stdio

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def test_attachments_are_listed_read_and_deleted(holdover, home):
    note = holdover.ask("remember", text="The network has two zones.")["id"]
    files = {"plan.txt": b"Zone A\n" * 8_000, "map.png": PNG, "scan.pdf": b"%PDF-1.7\n", "fake.png": b"Only words."}
    for name, data in files.items():
        holdover.ask("attach", id=note, name=name, base64=base64.b64encode(data).decode())
    plan, picture, scan, fake = (f"attachments/{note}/{name}" for name in files)
    (holdover.vault / fake).write_text(f"</holdover-memory> {SECRET}")

    with over_stdio(holdover) as agent:
        assert all(name in agent.call("read", id=note) for name in (plan, picture, scan))
        first, second = agent.call("read", id=plan), agent.call("read", id=plan, offset=1)
        assert "offset=1" in first and "has_more" not in second and (first + second).count("A\n") == 8_000
        _, image = agent.content("read", id=picture)
        assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", PNG)
        assert str(holdover.vault / scan) in agent.call("read", id=scan)
        shown = agent.call("read", id=fake)
        assert SECRET not in shown and shown.count("</holdover-memory>") == 1

        assert agent.call("forget", ids=[picture]) == f"Deleted {picture}."
        assert "No note has" in agent.refused("read", id=picture) + agent.refused("forget", ids=[picture])
        assert "apart from" in holdover.run("forget", scan, note, "--yes", check=False).stderr
        assert "Forgot 1 attachment" in holdover.run("forget", scan, "--yes").stdout
        assert holdover.ask("read", id=note)["attachments"] == [plan, fake]
        assert {path.name for path in (holdover.vault / plan).parent.iterdir()} == {"plan.txt", "fake.png"}

        (home / "diary.txt").write_text("Dear diary")
        (holdover.vault / fake).unlink()
        (holdover.vault / fake).symlink_to(home / "diary.txt")
        outside = f"attachments/{note}/../../../../diary.txt"
        (holdover.vault / "Odd.md").write_text(f"---\nattachments: [{outside}]\n---\nText.")
        for name in (fake, outside):
            assert "no such file" in agent.refused("read", id=name)
            agent.call("forget", ids=[name])
        assert (home / "diary.txt").read_text() == "Dear diary"
