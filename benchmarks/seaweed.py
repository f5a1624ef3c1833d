"""A real S3-compatible store on loopback, for benchmarks and tests. `python -m benchmarks.seaweed` installs it."""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

PREFIX = Path(__file__).resolve().parents[1] / ".cache" / "seaweedfs"
MISSING = "SeaweedFS is missing. Put `weed` on PATH, or install micromamba and run `python -m benchmarks.seaweed`."
_SERVICES = ("master", "volume", "filer", "s3")


def program() -> str | None:
    return shutil.which("weed", path=PREFIX / "bin") or shutil.which("weed")


@contextmanager
def object_store(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the environment that puts a server's index there. It names everything, so no client looks elsewhere."""
    if not (weed := program()):
        raise SystemExit(MISSING)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("Run this with loopback only: python -m tests.hosts.rig.isolation COMMAND...")
    folder.mkdir()
    keys = {"name": "test", "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [keys]}))
    ports = _free_ports([f"{service}.port{kind}" for service in _SERVICES for kind in ("", ".grpc")])
    options = [f"-{name}={port}" for name, port in ports.items()]
    options += ["-ip=127.0.0.1", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-dir=.", "-volume.max=20"]
    options += ["-master.volumeSizeLimitMB=64", "-master.telemetry=false", "-volume.minFreeSpace=0"]
    options += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([weed, "server", *options], cwd=folder, stdout=log, stderr=log)
    try:
        _make_bucket(ports["filer.port"], ports["s3.port"], folder / "log")
        yield {
            "HOLDOVER_INDEX_STORE": "s3://memory/index",
            "AWS_ENDPOINT": f"http://127.0.0.1:{ports['s3.port']}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
        }
    finally:
        process.kill()
        process.wait()


def _free_ports(names: list[str]) -> dict[str, int]:
    with ExitStack() as held:
        return {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}


def _make_bucket(filer: int, s3: int, log: Path) -> None:
    """To SeaweedFS a bucket is a folder, and storing a file there also shows that it is ready."""
    deadline = time.monotonic() + 120
    with httpx.Client(trust_env=False, timeout=30) as http:
        while time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                http.get(f"http://127.0.0.1:{s3}/status")
                http.put(f"http://127.0.0.1:{filer}/buckets/memory/ready", content=b"ready").raise_for_status()
                return
            time.sleep(0.25)
    raise SystemExit(f"SeaweedFS did not start:\n{log.read_text()[-2_000:]}")


if __name__ == "__main__":
    if not program() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-qy", "-p", PREFIX, "-c", "conda-forge", "seaweedfs"], check=True)
