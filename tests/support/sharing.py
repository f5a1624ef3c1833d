"""What two server processes on one index must do, wherever its tables are."""

from concurrent.futures import ThreadPoolExecutor

from plugin_core.search.index.tables import WORTH_INDEXING
from tests.support.long_history import FILLER
from tests.support.processes import eventually
from tests.support.serving import Server


def check_two_servers(owner, env=None):
    servers = [Server(owner, env)]
    try:
        servers.append(Server(owner, env))
        writing = servers[0].admit()
        reading = writing.at(servers[1])
        assert [each.http.get("/health").json()["writes_index"] for each in (writing, reading)] == [True, False]

        note = reading.ask("remember", text="Physicians must sign every prescription.")
        for person in (writing, reading):  # No word in common, so only its vector can find it.
            eventually(lambda person=person: note["text"] in person.found("doctor medication approval"))

        def add_filler(session):
            for part in range(3):
                writing.say(*[FILLER] * (WORTH_INDEXING // 2), session=f"{session} {part}", here="filler")

        def keep_writing():  # Enough for the tables to be made, and then changed under the reader.
            for number in range(20):
                (writing, reading)[number % 2].say(f"Invoice zebra{number} is late.", session=f"s{number}")
                if number % 5 == 0:
                    add_filler(number)
                writing.settle()

        with ThreadPoolExecutor(1) as pool:
            written = pool.submit(keep_writing)
            while not written.done():
                assert note["text"] in reading.found("prescription")
            written.result()
        eventually(lambda: len(reading.found("late invoice")) == len(writing.found("late invoice")) == 20)
        assert owner.faults() == []
        eventually(lambda: len(list(owner.root.glob("server/index/tables/*"))) == 2)

        writing.ask("forget", ids=[note["id"]])
        assert note["text"] not in reading.found("prescription")
        assert len(reading.found("late invoice")) == 20

        servers[0].kill()
        eventually(lambda: reading.http.get("/health").json()["writes_index"])
        reading.say("The okapi budget is approved.", session="after")
        eventually(lambda: reading.found("okapi")[:1] == ["The okapi budget is approved."])
        assert len(reading.found("late invoice")) >= 20
    finally:
        for server in servers:
            server.kill()
