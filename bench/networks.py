"""One epoch of MLP training in float32: ReLU, cross-entropy, Adam, shuffled dense records in memory."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from harness import WORK, heading, race, timer, worker_timer
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Epoch = Callable[[], object]

SHAPES = (
    ((22, 64, 64), 256),
    ((22, 256, 256), 256),
    ((122, 256, 256), 1024),
    ((122, 1024, 1024, 1024), 1024),
    ((37, 100, 37), 32),
    ((50, 300, 100, 100, 37), 200),
)


def with_sklearn(x: Floats, y: Floats, widths: tuple[int, ...], batch: int) -> Epoch:
    from sklearn.neural_network import MLPClassifier

    return lambda: MLPClassifier(widths[1:], batch_size=batch, max_iter=1).fit(x, y)


def with_torch(x: Floats, y: Floats, widths: tuple[int, ...], batch: int) -> Epoch:
    import torch

    net = torch.nn.Sequential()
    for inputs, outputs in pairwise(widths):
        net.extend([torch.nn.Linear(inputs, outputs), torch.nn.ReLU()])
    net.append(torch.nn.Linear(widths[-1], 1))
    optimizer, loss = torch.optim.Adam(net.parameters(), fused=True), torch.nn.BCEWithLogitsLoss()
    records, labels = torch.from_numpy(x), torch.from_numpy(y).unsqueeze(1)

    def epoch() -> None:
        for rows in torch.randperm(len(records)).split(batch):
            optimizer.zero_grad()
            loss(net(records[rows]), labels[rows]).backward()
            optimizer.step()

    return epoch


def with_jax(x: Floats, y: Floats, widths: tuple[int, ...], batch: int) -> Epoch:
    """The whole epoch is one compiled scan, which is JAX's fastest form. Compilation is not timed."""
    import jax
    import optax

    random, optimizer = np.random.default_rng(0), optax.adam(1e-3)
    layers = [(random.uniform(-1, 1, (m, n)) / np.sqrt(m), np.zeros(n)) for m, n in pairwise((*widths, 1))]
    first, records, labels = jax.device_put((jax.tree.map(np.float32, layers), x, y))

    def loss(params: Any, h: Any, truth: Any) -> Any:
        for k, (weights, bias) in enumerate(params):
            h = (jax.nn.relu(h) if k else h) @ weights + bias
        return optax.sigmoid_binary_cross_entropy(h.ravel(), truth).mean()

    @jax.jit
    def epoch(start: Any, order: Any, records: Any, labels: Any) -> Any:
        def step(carried: Any, rows: Any) -> Any:
            value, gradient = jax.value_and_grad(loss)(carried[0], records[rows], labels[rows])
            change, state = optimizer.update(gradient, carried[1])
            return (optax.apply_updates(carried[0], change), state), value

        return jax.lax.scan(step, start, order)

    start = first, optimizer.init(first)
    return lambda: jax.block_until_ready(epoch(start, random.permutation(len(x)).astype(np.int32).reshape(-1, batch), records, labels))


def run() -> None:
    heading("MLP epoch: network, batch, records")
    for widths, batch in SHAPES:
        products = sum(m * n for m, n in pairwise(widths))
        count = min(max(8 * 10**9 // products, 8192), 1 << 18) // batch * batch
        random = np.random.default_rng(0)
        x = random.standard_normal((count, widths[0]), dtype=np.float32)
        y = (x[:, 0] * x[:, 1] + x[:, 2] + random.standard_normal(count) > 3.3).astype(np.float32)
        x.tofile(WORK / "net.values")
        y.tofile(WORK / "net.labels")
        peers = {"JAX": with_jax, "PyTorch": with_torch, "scikit-learn": with_sklearn}
        race(
            f"{'-'.join(map(str, widths))}-1, {batch}, {count:,}",
            worker_timer("mlp", WORK / "net", ",".join(map(str, widths)), batch),
            {name: timer(peer(x, y, widths, batch)) for name, peer in peers.items()},
        )
