"""Interleaved timing, and the ways to call rarebit from a benchmark."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("RAREBIT_DATA", ROOT.parent / "shared" / "data"))
WORK = Path(os.environ.get("RAREBIT_BENCH_DIR", Path.home() / ".cache" / "rarebit-bench"))
ROUNDS = int(os.environ.get("RAREBIT_BENCH_ROUNDS", "5"))
PEAK_FILE = WORK / "peak-kilobytes"

Timer = Callable[[], float]


@cache
def built(package: str) -> Path:
    """The program that a Go package of this checkout builds to."""
    WORK.mkdir(parents=True, exist_ok=True)
    program = WORK / Path(package).name
    subprocess.run(["go", "build", "-o", program, package], cwd=ROOT, check=True)
    return program


def status_megabytes(field: str, pid: int | str = "self") -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def execute(package: str, *args: object, out: IO[str] | int = subprocess.PIPE) -> str:
    """Run a Go program under GNU time, which leaves its peak memory in PEAK_FILE, and return what it prints."""
    command: list[str | Path] = ["time", "-f", "%M", "-o", PEAK_FILE, built(package), *map(str, args)]
    done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def call(package: str, *args: object) -> Any:
    return json.loads(execute(package, *args))


def peak_megabytes(run: Callable[[], object]) -> float:
    """The resident memory of the program that run starts, or else what it adds to this process."""
    PEAK_FILE.unlink(missing_ok=True)
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
    before = status_megabytes("VmRSS")
    run()
    return int(PEAK_FILE.read_text()) * 1024 / 1e6 if PEAK_FILE.exists() else status_megabytes("VmHWM") - before


@cache
def peak_flops() -> float:
    return float(worker("peak")["flops"])


def worker(*args: object) -> Any:
    """Run one job of the Go API; it reports its own seconds, after a warm-up."""
    return call("./bench/worker", *args)


def worker_timer(*args: object) -> Timer:
    return lambda: float(worker(*args)["seconds"])


def rarebit(*args: object) -> Any:
    return call("./cmd/rarebit", *args, "--json")


def timer(run: Callable[[], object]) -> Timer:
    def timed() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return timed


def race(work: str, ours: Timer, peers: dict[str, Timer], flops: float = 0) -> dict[str, float]:
    """Time all sides in turn, round after round. Print a table row, and return each peer's ratio."""
    sides = {"rarebit": ours, **peers}
    memory = {name: peak_megabytes(side) for name, side in sides.items()}  # this also warms up
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(ROUNDS):
        for name, side in sides.items():
            time.sleep(0.1)  # the last side's threads stop spinning
            times[name].append(side())
    median = {name: statistics.median(values) for name, values in times.items()}
    fastest = min(peers, key=lambda name: median[name])
    ratios = [theirs / mine for theirs, mine in zip(times[fastest], times["rarebit"], strict=True)]
    cells = [
        work,
        f"{median['rarebit']:.3g}",
        ", ".join(f"{name} {median[name]:.3g}" for name in sorted(peers, key=lambda name: median[name])),
        f"{statistics.median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f})",
        f"{memory['rarebit']:.0f}, {max(memory[fastest], 0):.0f}",
        f"{flops / median['rarebit'] / peak_flops():.0%}" if flops else "",
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return {name: median[name] / median["rarebit"] for name in peers}


def heading(title: str) -> None:
    print(f"\n| {title} | rarebit, s | Peers, s | Ratio (range) | MB: rarebit, peer | Of peak |\n|---|---|---|---|---|---|", flush=True)


def built_demo() -> Path:
    """The demo's synthetic log."""
    rarebit("demo", WORK / "demo")
    return WORK / "demo" / "synthetic-flows.csv"
