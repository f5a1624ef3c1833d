"""A home that is copied, moved or restored while its worker runs holds that worker's address, and must not use it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.core.test_worker import WORKER_ON_TCP
from tests.support.conversation import Conversation
from tests.support.marks import slow
from tests.support.processes import eventually
from tests.support.product import Holdover

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses GNU cp")

NOTE = "Staging runs on walrus."


@pytest.fixture
def product_in(tmp_path_factory):
    """Makes homes whose path is short enough to hold a socket, or too long."""
    made = []

    def product_in(long_path=False):
        made.append(Holdover(tmp_path_factory.mktemp("h" * (100 if long_path else 1))))
        made[-1].configure('model = "none"')
        return made[-1]

    yield product_in
    for product in made:
        product.stop()


@pytest.fixture(params=["socket", *slow("temporary socket", "port")])
def original(request, product_in):
    product, worker = product_in(long_path=request.param == "temporary socket"), None
    if request.param == "port":
        worker = subprocess.Popen([sys.executable, "-I", "-c", WORKER_ON_TCP, product.root], env=product.env)
        assert eventually((product.root / "run" / "address").exists)
    product.ask("remember", text=NOTE)
    product.settle()
    yield product
    if worker:
        worker.kill()
        worker.wait()


def pid_of(product):
    return product.json("worker", "status")["pid"]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes() == b""
    except OSError:
        return True


def copy(source, target, *flags):
    subprocess.run(["cp", "-aT", *flags, source, target], check=True)


def test_nothing_done_in_a_copy_reaches_the_original(original, product_in):
    pid, twin = pid_of(original), product_in()
    copy(original.root, twin.root)
    assert pid_of(twin) is None and not twin.json("worker", "stop")["stopped"]

    twin.project = original.project
    assert twin.found("walrus") == [NOTE]
    Conversation(twin).exchange("Said in the copy.")
    twin.run("forget", "--kind", "fact", "--yes")
    assert twin.found("walrus") == [] and pid_of(twin) not in (pid, None)
    twin.run("worker", "stop")

    assert (pid_of(original), original.found("walrus"), original.messages()) == (pid, [NOTE], [])
    assert len(twin.messages()) == 2 and twin.faults() == original.faults() == []


def test_a_copy_made_of_hard_links_does_not_share_the_lock(original, product_in):
    pid, twin = pid_of(original), product_in()
    copy(original.root / "run", twin.root / "run", "--link")
    assert not twin.json("worker", "stop")["stopped"]
    assert twin.found("walrus") == [] and twin.json("worker", "stop")["stopped"]
    assert (pid_of(original), twin.faults()) == (pid, [])


def test_a_moved_home_gets_a_new_worker_and_the_old_one_leaves(original, product_in):
    pid, moved = pid_of(original), product_in()
    socket = (original.root / "run" / "address").read_text().splitlines()[2]
    moved.root.rename(moved.root.with_name("unused"))
    original.root.rename(moved.root)
    moved.ask("remember", text="Production runs on narwhal.")
    assert moved.found("walrus", folder=original.project) == [NOTE] and len(list(moved.vault.rglob("*.md"))) == 2
    assert eventually(lambda: has_ended(pid))
    assert not original.root.exists() and not os.path.exists(socket) and moved.faults() == []


def test_an_earlier_workers_address_restored_over_the_running_one(product_in):
    product = product_in()
    product.ask("remember", text=NOTE)
    backup = {path: path.read_bytes() for path in (product.root / "run" / "address", product.root / "run" / "pid")}
    product.stop()
    product.settle()
    for path, data in backup.items():
        path.write_bytes(data)
    assert product.found("walrus") == [NOTE] and product.faults() == []


@pytest.mark.parametrize("flags", [(), ("--remove-destination",)])
def test_a_backup_of_the_running_workers_own_files_restored_over_them(flags, product_in, tmp_path):
    product = product_in()
    product.ask("remember", text=NOTE)
    product.settle()
    pid = pid_of(product)
    copy(product.root / "run", tmp_path / "backup")
    copy(tmp_path / "backup", product.root / "run", *flags)
    assert product.found("walrus") == [NOTE] and eventually(lambda: has_ended(pid))


def test_a_symlink_to_the_home_shares_its_worker(original, home):
    pid = pid_of(original)
    (home / "link").symlink_to(original.root)
    linked = {"HOLDOVER_HOME": str(home / "link")}
    assert [hit["text"] for hit in original.json("recall", "walrus", "--all-projects", env=linked)["hits"]] == [NOTE]
    assert original.json("worker", "status", env=linked)["pid"] == pid
    assert original.json("worker", "stop", env=linked)["stopped"]
