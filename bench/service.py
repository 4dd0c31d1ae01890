"""Single-record requests on loopback, beside an empty net/http handler. The client, wrk, shares the cores."""

import json
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from harness import WORK, built, built_demo, heading, race, status_megabytes
from reading import read_polars


@contextmanager
def server(*command: object) -> Iterator[tuple[str, int]]:
    """Start a server whose last argument is its address, and give that and its process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with subprocess.Popen([*map(str, command), address], stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(0.5)
            yield address, process.pid
        finally:
            process.terminate()


def seconds_for_100_000(address: str, sent: list[int]) -> float:
    done = subprocess.run(
        ["wrk", "-t1", "-c16", "-d3s", "-s", WORK / "post.lua", f"http://{address}/v1/score"], capture_output=True, text=True, check=True
    )
    if "Non-2xx" in done.stdout:
        raise RuntimeError(done.stdout)
    sent.append(int(re.findall(r"(\d+) requests in", done.stdout)[0]))
    return 1e5 / float(re.findall(r"Requests/sec:\s*(\S+)", done.stdout)[0])


def run() -> None:
    log, sent = built_demo(), list[int]()
    record = json.dumps(read_polars(log).drop("time", "label").row(0, named=True), separators=(",", ":"))
    (WORK / "post.lua").write_text(f"wrk.method = 'POST'\nwrk.body = [[{record}]]\n")
    with (
        server(built("./cmd/rarebit"), "serve", log.parent / "synthetic.rarebit", "--listen") as (ours, pid),
        server(built("./bench/worker"), "empty-server") as (empty, _),
    ):
        seconds_for_100_000(ours, sent)
        early = f"{status_megabytes('VmRSS', pid):.0f} MB after {sum(sent):,} requests"
        heading("Service")
        race(
            "100,000 requests of one record",
            partial(seconds_for_100_000, ours, sent),
            {"an empty handler": partial(seconds_for_100_000, empty, [])},
        )
        for _ in range(20):
            if sum(sent) < 1_000_000:
                seconds_for_100_000(ours, sent)
        print(f"\nResident memory: {early}, {status_megabytes('VmRSS', pid):.0f} MB after {sum(sent):,}.")
