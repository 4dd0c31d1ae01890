"""Seconds to bring a linear model's objective within 0.1% of its optimum, with the data in memory.

Each side gets the loosest tolerance on its ladder that reaches the target.
"""

import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
from harness import WORK, Timer, heading, race, timer, worker
from linear_peers import Fit, Vector, with_liblinear, with_sklearn, with_vlfeat
from sklearn.preprocessing import normalize
from tasks import encoder, libsvm, nsl_kdd

LIBLINEAR_TOLERANCES = [3 * 0.4**k for k in range(14)]
GAP_SHARES = (8e-3, 4e-3, 2e-3, 1e-3)  # of the optimum


def planted(x: Any, random: np.random.Generator, share: float) -> Vector:
    """Labels from a random direction and noise."""
    signal = x @ random.standard_normal(x.shape[1])
    signal += random.normal(0, signal.std() / 2, len(signal))
    return np.where(signal > np.quantile(signal, 1 - share), 1.0, -1.0)


def problems() -> Iterator[tuple[str, Any, Vector, float]]:
    yield "a9a", *libsvm("a9a"), 1e-4
    x, y = libsvm("news20.bz2")
    yield "news20, class 1", normalize(x), np.where(y == 1, 1.0, -1.0), 1e-5
    features = nsl_kdd("KDDTrain.zip")
    y = np.where(features.pop("family") == "normal", -1.0, 1.0)
    yield "NSL-KDD, encoded", np.ascontiguousarray(encoder(features).transform(features), float), y, 1e-3
    random = np.random.default_rng(0)
    x = random.standard_normal((100_000, 512)) / np.sqrt(512)
    yield "dense 100,000 x 512", x, np.where(x @ random.standard_normal(512) + random.normal(0, 0.5, len(x)) > 2, 1.0, -1.0), 1e-5
    x = random.standard_normal((500_000, 30))
    yield "dense 500,000 x 30", x, planted(x, random, 0.01), 1e-4
    x = normalize(scipy.sparse.random_array((200_000, 20_000), density=0.002, format="csr", rng=random))
    yield "sparse 200,000 x 20,000", x, planted(x, random, 0.05), 1e-5


def objective(x: Any, y: Vector, loss: str, lam: float, model: tuple[Vector, float]) -> float:
    w, b = model
    margins = y * (x @ w + b)
    losses = np.maximum(0, 1 - margins) if loss == "hinge" else np.logaddexp(0, -margins)
    return float(lam / 2 * (w @ w + b * b) + losses.mean())


def save(x: Any, y: Vector) -> None:
    arrays = {"values": x, "labels": y, "index": np.zeros(0), "offsets": np.zeros(0)}
    if scipy.sparse.issparse(x):
        arrays |= {"values": x.data, "index": x.indices.astype(np.int32), "offsets": x.indptr.astype(np.int64)}
    for name, array in arrays.items():
        array.tofile(WORK / f"linear.{name}")


def compare(name: str, x: Any, y: Vector, loss: str, lam: float) -> dict[str, float]:
    def ours(epsilon: float) -> Any:
        return worker("svm", WORK / "linear", x.shape[1], loss, lam, epsilon)

    def our_fit(epsilon: float) -> tuple[Vector, float]:
        result = ours(epsilon)
        return np.array(result["w"]), result["b"]

    value = partial(objective, x, y, loss, lam)
    optimum = min(value(our_fit(1e-7)), value(with_liblinear(x, y, loss, lam, loss == "hinge")(1e-3)))
    gaps = [optimum * share for share in GAP_SHARES]

    def loosest(fit: Fit, tolerances: list[float]) -> float | None:
        return next((t for t in tolerances if value(fit(t)) <= optimum * 1.001), None)

    entrants: dict[str, tuple[Fit, list[float]]] = {}
    for dual in (True,) if loss == "hinge" else (True, False):
        form = "dual" if dual else "primal"
        entrants[f"LIBLINEAR C {form}"] = with_liblinear(x, y, loss, lam, dual), LIBLINEAR_TOLERANCES
        entrants[f"scikit-learn {form}"] = with_sklearn(x, y, loss, lam, dual), LIBLINEAR_TOLERANCES
    if x.shape[1] <= 10_000:
        entrants["VLFeat"] = with_vlfeat(x.toarray() if scipy.sparse.issparse(x) else x, y, loss, lam), gaps
    peers: dict[str, Timer] = {}
    for peer, (fit, tolerances) in entrants.items():
        if tolerance := loosest(fit, tolerances[-1:] if peer == "VLFeat" else tolerances):  # VLFeat's misses are slow
            peers[peer] = timer(partial(fit, loosest(fit, tolerances) or tolerance))
    epsilon = loosest(our_fit, gaps) or gaps[-1]
    return race(f"{name}, {loss}, {lam:g}", lambda: float(ours(epsilon)["seconds"]), peers)


def run() -> None:
    heading("Linear model: problem, loss, lambda")
    over_vlfeat = []
    for name, x, y, lam in problems():
        save(x, y)
        for loss in "hinge", "logistic":
            if ratio := compare(name, x, y, loss, lam).get("VLFeat"):
                over_vlfeat.append(ratio)
    print(f"\nTimes VLFeat, geometric mean of the {len(over_vlfeat)} cases that it solved: {statistics.geometric_mean(over_vlfeat):.1f}")
