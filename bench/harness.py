"""Interleaved timing, and the ways to call rarebit from a benchmark."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("RAREBIT_DATA", ROOT.parent / "shared" / "data"))
WORK = Path(os.environ.get("RAREBIT_BENCH_DIR", Path.home() / ".cache" / "rarebit-bench"))
ROUNDS = int(os.environ.get("RAREBIT_BENCH_ROUNDS", "5"))

Timer = Callable[[], float]


@cache
def built(package: str) -> Path:
    """The program that a Go package of this checkout builds to."""
    WORK.mkdir(parents=True, exist_ok=True)
    program = WORK / Path(package).name
    subprocess.run(["go", "build", "-o", program, package], cwd=ROOT, check=True)
    return program


def call(package: str, *args: object) -> Any:
    """Run a Go program and return the JSON that it prints."""
    done = subprocess.run([built(package), *map(str, args)], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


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


def race(work: str, ours: Timer, peers: dict[str, Timer]) -> dict[str, float]:
    """Time all sides in turn, round after round. Print a table row, and return each peer's ratio."""
    sides = {"rarebit": ours, **peers}
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(ROUNDS + 1):
        for name, side in sides.items():
            time.sleep(0.1)  # the last side's threads stop spinning
            times[name].append(side())
    times = {name: values[1:] for name, values in times.items()}  # the first round warms up
    median = {name: statistics.median(values) for name, values in times.items()}
    fastest = min(peers, key=lambda name: median[name])
    ratios = [theirs / mine for theirs, mine in zip(times[fastest], times["rarebit"], strict=True)]
    others = ", ".join(f"{name} {median[name]:.3g}" for name in sorted(peers, key=lambda name: median[name]))
    print(
        f"| {work} | {median['rarebit']:.3g} | {others} | {statistics.median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f}) |",
        flush=True,
    )
    return {name: median[name] / median["rarebit"] for name in peers}


def heading(title: str) -> None:
    print(f"\n| {title} | rarebit, s | Peers, s | Times the fastest peer (range) |\n|---|---|---|---|", flush=True)


def built_demo() -> Path:
    """The demo's synthetic log."""
    rarebit("demo", WORK / "demo")
    return WORK / "demo" / "synthetic-flows.csv"
