"""Test AP and seconds on the panel, beside LightGBM. Each figure is the mean of seeds 0, 1 and 2."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import pandas as pd
from harness import WORK, rarebit
from panel_tasks import development, panel, written
from sklearn.metrics import average_precision_score
from tasks import encoder

SEEDS = (0, 1, 2)
Entrant = Callable[[Path, int], tuple[float, float]]  # gives AP and seconds


def with_rarebit(command: str, flags: str, task: Path, seed: int) -> tuple[float, float]:
    """The whole command is timed."""
    start = time.perf_counter()
    report = rarebit(
        command,
        task / "train.csv",
        "--valid",
        task / "valid.csv",
        "--test",
        task / "test.csv",
        "--family",
        "family",
        "--seed",
        seed,
        "--baseline",
        "none",
        "-o",
        WORK / "model",
        *flags.split(),
    )
    return report["test"]["ap"], time.perf_counter() - start


ENCODED: dict[Path, list[tuple[Any, Any]]] = {}


def with_lightgbm(early_stopped: bool, task: Path, seed: int) -> tuple[float, float]:
    """Only the fit is timed."""
    if task not in ENCODED:
        periods = [pd.read_csv(task / f"{name}.csv").drop(columns="family") for name in ("train", "valid", "test")]
        labels = [rows.pop("label") for rows in periods]
        ENCODED[task] = list(zip(map(encoder(periods[0]).transform, periods), labels, strict=True))
    train, valid, (x, y) = ENCODED[task]
    model, fitting = lightgbm.LGBMClassifier(random_state=seed, verbose=-1), {}
    if early_stopped:
        model.set_params(n_estimators=1000, learning_rate=0.04, num_leaves=50, subsample=0.75, subsample_freq=1, min_child_samples=40)
        fitting = {"eval_set": [valid], "callbacks": [lightgbm.early_stopping(100, verbose=False)]}
    start = time.perf_counter()
    model.fit(*train, **fitting)
    seconds = time.perf_counter() - start
    return average_precision_score(y, model.predict_proba(x)[:, 1]), seconds


def measure(tasks: list[Path], entrants: dict[str, Entrant], seeds: tuple[int, ...] = SEEDS) -> None:
    rarebit("inspect", tasks[0] / "valid.csv")  # builds the command outside the timing
    results: dict[tuple[str, Path], list[tuple[float, float]]] = {}
    for task in tasks:
        for seed in seeds:
            for name, entrant in entrants.items():
                results.setdefault((name, task), []).append(entrant(task, seed))
    print("\n| |", " | ".join(task.name for task in tasks), "| Mean AP | Seconds |\n" + "|---" * (len(tasks) + 3) + "|")
    for name in entrants:
        ap, seconds = ([statistics.mean(run[k] for run in results[name, task]) for task in tasks] for k in (0, 1))
        print(f"| {name} |", " | ".join(f"{x:.3f}" for x in ap), f"| {statistics.mean(ap):.3f} | {sum(seconds):.1f} |", flush=True)


DEFAULTS: dict[str, Entrant] = {
    "rarebit": partial(with_rarebit, "train", ""),
    "LightGBM, defaults": partial(with_lightgbm, False),
    "LightGBM, early-stopped": partial(with_lightgbm, True),
}


def run() -> None:
    measure(written(panel), DEFAULTS)


def precision() -> None:
    """The default networks, and a wide one in which `auto` would choose bf16."""
    flags = [f"{network}--dtype {dtype}" for network in ("", "--hidden 256,256 ") for dtype in ("f32", "bf16")]
    measure(written(panel), {f"`{flag}`": partial(with_rarebit, "train", flag) for flag in flags})


def ablation() -> None:
    """The development tasks, with one part of the recipe turned off at a time."""
    flags = (
        "--knots 0",
        "--clip 100",
        "--members 1",
        "--prior-bias no",
        "--schedule constant",
        "--l2 0",
        "--dropout 0",
        "--per-class 0",
        "--recipe plain",
    )
    measure(written(development), DEFAULTS | {f"`{flag}`": partial(with_rarebit, "train", flag) for flag in flags})


def tuned() -> None:
    measure(
        written(panel),
        {"`train`": DEFAULTS["rarebit"], "`tune --time-limit 30s`": partial(with_rarebit, "tune", "--time-limit 30s")},
        seeds=(0,),
    )
