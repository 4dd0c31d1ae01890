"""Run the experiments of docs/training.md on the demo's synthetic flows, and rewrite its tables and plots.

usage: python scripts/lesson.py    (needs Go and matplotlib)
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "training.md"
WHOLE = "synthetic-flows.csv --valid 2026-03-09 --test 2026-03-11"
SMALL = "small.csv --valid 2026-03-09 --test 2026-03-11 --hidden 256,256 --batch full --epochs 200"
Runs = dict[str, Any]


def shell(command: str, folder: Path) -> str:
    return subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout


def train(folder: Path, flags: dict[str, str]) -> Runs:
    return {
        name: json.loads(shell(f"./rarebit train {text} --recipe plain --threads 2 -o m --json", folder)) for name, text in flags.items()
    }


def table(head: str, rows: list[list[object]]) -> str:
    cells = [
        [f"{x:.4f}" if isinstance(x, float) and 0 < x < 0.1 else f"{x:.3f}" if isinstance(x, float) else str(x) for x in row]
        for row in rows
    ]
    return "\n".join([f"| {head} |", "|---" * len(rows[0]) + "|", *(f"| {' | '.join(row)} |" for row in cells)])


def last(run: Any, figure: str) -> float:
    return float(run["training"]["history"][-1][figure])


def lowest(run: Any) -> Any:
    return min(run["training"]["history"], key=lambda epoch: epoch["valid_loss"])


def draw(runs: Runs, name: str) -> None:
    plt.rcParams.update({"svg.hashsalt": "rarebit", "svg.fonttype": "none"})
    figure, axes = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    for axis, key, title in zip(axes, ("train_loss", "valid_loss"), ("Training loss", "Validation loss"), strict=True):
        for label, run in runs.items():
            axis.semilogy(*zip(*((epoch["epoch"], epoch[key]) for epoch in run["training"]["history"]), strict=True), label=label)
        axis.set(title=f"{title} (synthetic flows)", xlabel="epoch")
    axes[1].legend()
    figure.savefig(PAGE.with_name(name), metadata={"Date": None})


def experiments(folder: Path) -> dict[str, str]:
    optimizers = train(folder, {name: f"{WHOLE} --early-stop none --optimizer {name}" for name in ("sgd", "momentum", "adam")})
    penalties = {"plain": "", "L2 0.01": "--l2 0.01", "dropout 0.5": "--dropout 0.5"}
    final, by_loss, by_ap = (
        train(folder, {name: f"{SMALL} --early-stop {stop} {flag}" for name, flag in penalties.items()}) for stop in ("none", "loss", "ap")
    )
    weighted = train(
        folder,
        {
            "unweighted": f"{WHOLE} --min-score 0",
            "balanced, raw output 0.5": f"{WHOLE} --pos-weight balanced --min-score 0",
            "balanced, corrected probability 0.5": f"{WHOLE} --pos-weight balanced --min-probability 0.5",
        },
    )
    draw(optimizers, "training-optimizers.svg")
    draw(final, "training-overfitting.svg")
    test, baseline = weighted["unweighted"]["test"], weighted["unweighted"]["baseline"]["test"]
    return {
        "optimizers": table(
            "Optimizer | Training loss | Validation loss | Test AP",
            [[name, last(run, "train_loss"), last(run, "valid_loss"), run["test"]["ap"]] for name, run in optimizers.items()],
        ),
        "overfitting": table(
            "Run | Last training loss | Lowest validation loss | At epoch | Last validation loss",
            [
                [name, last(run, "train_loss"), lowest(run)["valid_loss"], lowest(run)["epoch"], last(run, "valid_loss")]
                for name, run in final.items()
            ],
        ),
        "stopping": table(
            "Test AP (epoch) | Last epoch | Stopped on loss | Stopped on AP",
            [
                [name, *(f"{runs[name]['test']['ap']:.3f} ({runs[name]['training']['best_epoch']})" for runs in (final, by_loss, by_ap))]
                for name in penalties
            ],
        ),
        "weights": table(
            "Loss and threshold | Test AP | Alerts | Precision | Recall",
            [[name, *(run["test"][key] for key in ("ap", "alerts", "precision", "recall"))] for name, run in weighted.items()],
        ),
        "baseline": table(
            "Network's AP | Logistic regression's | Difference | Its 95% interval",
            [[test["ap"], baseline["ap"], baseline["difference"], "{:.3f} to {:.3f}".format(*baseline["difference_interval"])]],
        ),
        "families": table(
            "Family | Records | Recall | In the top 100 | Seen in training",
            [
                [name, f["records"], f"{f['recall']:.0%}", f"{f['in_top_100']:.0%}", "yes" if f["seen"] else "**no**"]
                for name, f in test["families"].items()
            ],
        ),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        shell(f"go build -o {scratch}/rarebit ./cmd/rarebit", ROOT)
        shell(
            "./rarebit demo . && awk 'NR == 1 || NR > 21057 || NR % 35 == 0 && NR <= 21000' synthetic-flows.csv > small.csv", Path(scratch)
        )
        page = PAGE.read_text()
        for key, text in experiments(Path(scratch)).items():
            page = re.sub(f"(?s)(<!-- {key} -->\n).*?(<!-- end -->)", f"\\1{text}\n\\2", page)
        PAGE.write_text(page)
