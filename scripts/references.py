"""Write the values from PyTorch and scikit-learn that the Go tests compare with.

usage: python scripts/references.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import average_precision_score, roc_auc_score

ROOT = Path(__file__).resolve().parent.parent


def flat(tensor: torch.Tensor) -> list[float]:
    return [round(x, 7) for x in tensor.detach().flatten().tolist()]


def layers(net: torch.nn.Sequential) -> list[dict[str, Any]]:
    return [
        {"Inputs": part.in_features, "Outputs": part.out_features, "Weights": flat(part.weight.T), "Bias": flat(part.bias)}
        for part in net
        if isinstance(part, torch.nn.Linear)
    ]


def optimizer_runs() -> dict[str, Any]:
    """Twenty full-batch steps of each optimizer, from the same weights."""
    torch.manual_seed(0)
    x, y, weights = torch.randn(24, 3), (torch.arange(24) % 4 == 0).float(), torch.rand(24) + 0.5
    makers: dict[str, Any] = {
        "sgd": lambda p: torch.optim.SGD(p, lr=0.1, weight_decay=0.01),
        "momentum": lambda p: torch.optim.SGD(p, lr=0.05, momentum=0.9),
        "adam": lambda p: torch.optim.Adam(p, lr=0.01, weight_decay=0.05),
        "adamw": lambda p: torch.optim.AdamW(p, lr=0.01, weight_decay=0.5),
    }
    runs = {}
    for name, make in makers.items():
        torch.manual_seed(1)
        net = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.ReLU(), torch.nn.Linear(5, 4), torch.nn.ReLU(), torch.nn.Linear(4, 1))
        start, optimizer, losses = layers(net), make(net.parameters()), []
        for _ in range(20):
            optimizer.zero_grad()
            loss = torch.nn.functional.binary_cross_entropy_with_logits(net(x)[:, 0], y, weight=weights, pos_weight=torch.tensor(2.0))
            loss.backward()
            optimizer.step()
            losses.append(round(loss.item(), 7))
        runs[name] = {"End": layers(net), "Losses": losses}
    return {"X": flat(x), "Y": y.bool().tolist(), "Weights": flat(weights), "Start": start, "Runs": runs}


def rankings() -> list[dict[str, Any]]:
    """Scores with no ties, some, and almost nothing else."""
    random, cases = np.random.default_rng(0), []
    for digits in 4, 1, 0:
        attack = random.random(60) < 0.25
        scores, weights = np.round(random.normal(attack, 1), digits), random.integers(1, 5, 60)
        cases.append(
            {
                "Scores": scores.tolist(),
                "Attack": attack.tolist(),
                "Weights": weights.tolist(),
                "AP": average_precision_score(attack, scores),
                "ROCAUC": roc_auc_score(attack, scores),
                "WeightedAP": average_precision_score(attack, scores, sample_weight=weights),
            }
        )
    return cases


if __name__ == "__main__":
    (ROOT / "mlp/testdata/pytorch.json").write_text(json.dumps(optimizer_runs()) + "\n")
    (ROOT / "internal/metric/testdata/sklearn.json").write_text(json.dumps(rankings()) + "\n")
