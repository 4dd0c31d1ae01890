"""One epoch of MLP training: cross-entropy, Adam, shuffled dense records in memory."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import WORK, Timer, heading, peak_flops, race, timer, worker, worker_timer
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Epoch = Callable[[], object]


class Shape(NamedTuple):
    widths: tuple[int, ...]
    batch: int
    activation: str = "relu"
    dropout: float = 0

    @property
    def records(self) -> int:
        return min(max(8 * 10**9 // self.products, 8192), 1 << 18) // self.batch * self.batch

    @property
    def products(self) -> int:
        return sum(m * n for m, n in pairwise(self.widths))

    @property
    def flops(self) -> float:
        """Three products a layer, but none leads back to the inputs."""
        return 2.0 * self.records * (3 * self.products - self.widths[0] * self.widths[1])

    def __str__(self) -> str:
        extras = [f"dropout {self.dropout}"] * bool(self.dropout) + [self.activation] * (self.activation != "relu")
        return ", ".join([f"{'-'.join(map(str, self.widths))}-1", f"batch {self.batch}", *extras])

    def data(self) -> tuple[Floats, Floats]:
        """Made anew, and saved for the worker."""
        random = np.random.default_rng(0)
        x = random.standard_normal((self.records, self.widths[0]), dtype=np.float32)
        y = (x[:, 0] * x[:, 1] + x[:, 2] + random.standard_normal(self.records) > 3.3).astype(np.float32)
        x.tofile(WORK / "net.values")
        y.tofile(WORK / "net.labels")
        return x, y

    def ours(self, **options: object) -> Timer:
        more = json.dumps({"Activation": self.activation, "Dropout": self.dropout, **options})
        return worker_timer("mlp", WORK / "net", ",".join(map(str, self.widths)), self.batch, more)


NARROW = (Shape((22, 64, 64), 256),)
WIDE = (Shape((22, 256, 256), 256), Shape((122, 256, 256), 1024), Shape((122, 1024, 1024, 1024), 1024))
ODD = (
    Shape((37, 100, 37), 32),
    Shape((50, 300, 100, 100, 37), 200),
    Shape((37, 300, 100), 200, dropout=0.2),
    Shape((100, 300, 37), 200, activation="tanh"),
    Shape((100, 300, 300), 32),
)

AVX2_ONLY = {
    "GODEBUG": "cpu.avx512f=off",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def with_sklearn(x: Floats, y: Floats, shape: Shape) -> Epoch:
    from sklearn.neural_network import MLPClassifier

    return lambda: MLPClassifier(shape.widths[1:], shape.activation, batch_size=shape.batch, max_iter=1).fit(x, y)


def with_torch(x: Floats, y: Floats, shape: Shape, bf16: bool = False) -> Epoch:
    import torch

    net = torch.nn.Sequential()
    for inputs, outputs in pairwise(shape.widths):
        net.extend([torch.nn.Linear(inputs, outputs), {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}[shape.activation]()])
        if shape.dropout:
            net.append(torch.nn.Dropout(shape.dropout))
    net.append(torch.nn.Linear(shape.widths[-1], 1))
    optimizer, loss = torch.optim.Adam(net.parameters(), fused=True), torch.nn.BCEWithLogitsLoss()
    records, labels = torch.from_numpy(x), torch.from_numpy(y).unsqueeze(1)

    def epoch() -> None:
        for rows in torch.randperm(len(records)).split(shape.batch):
            optimizer.zero_grad()
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                logits = net(records[rows])
            loss(logits.float(), labels[rows]).backward()
            optimizer.step()

    return epoch


def with_jax(x: Floats, y: Floats, shape: Shape) -> Epoch:
    """The whole epoch is one compiled scan, which is JAX's fastest form. Compilation is not timed."""
    import jax
    import optax

    random, optimizer = np.random.default_rng(0), optax.adam(1e-3)
    layers = [(random.uniform(-1, 1, (m, n)) / np.sqrt(m), np.zeros(n)) for m, n in pairwise((*shape.widths, 1))]
    first, records, labels = jax.device_put((jax.tree.map(np.float32, layers), x, y))

    def loss(params: Any, h: Any, truth: Any, key: Any) -> Any:
        for k, (weights, bias) in enumerate(params):
            if k:
                h = getattr(jax.nn, shape.activation)(h)
            if k and shape.dropout:
                h *= jax.random.bernoulli(jax.random.fold_in(key, k), 1 - shape.dropout, h.shape) / (1 - shape.dropout)
            h = h @ weights + bias
        return optax.sigmoid_binary_cross_entropy(h.ravel(), truth).mean()

    @jax.jit
    def epoch(start: Any, order: Any, records: Any, labels: Any) -> Any:
        def step(carried: Any, rows: Any) -> Any:
            key = jax.random.key(rows[0], impl="rbg")  # its fastest generator
            value, gradient = jax.value_and_grad(loss)(carried[0], records[rows], labels[rows], key)
            change, state = optimizer.update(gradient, carried[1])
            return (optax.apply_updates(carried[0], change), state), value

        return jax.lax.scan(step, start, order)

    start = first, optimizer.init(first)
    rows = np.arange(len(x), dtype=np.int32)
    return lambda: jax.block_until_ready(epoch(start, random.permutation(rows).reshape(-1, shape.batch), records, labels))


def run() -> None:
    tier = worker("peak")["tier"]
    print(f"\nKernels: {tier}. Peak: {peak_flops() / 1e9:.0f} GFLOP/s in float32.")
    heading("MLP epoch")
    for shape in NARROW + WIDE + ODD:
        x, y = shape.data()
        peers = {"JAX": timer(with_jax(x, y, shape)), "PyTorch": timer(with_torch(x, y, shape))}
        if not shape.dropout and shape.batch > 32:  # it has no dropout, and is far behind on small batches
            peers["scikit-learn"] = timer(with_sklearn(x, y, shape))
        if "BF16" in tier:
            if shape in WIDE:
                race(f"{shape}, `--dtype f32`", shape.ours(Precision="f32"), peers, shape.flops)
            peers["PyTorch bf16"] = timer(with_torch(x, y, shape, bf16=True))
        race(str(shape), shape.ours(), peers, shape.flops)


def avx2() -> None:
    """The same with every side held to AVX2, which the libraries only read as they load."""
    if "AVX512" in worker("peak")["tier"]:
        subprocess.run([sys.executable, Path(__file__).with_name("main.py"), "networks"], env=os.environ | AVX2_ONLY, check=True)


def beside_busy_processes(work: Timer) -> float:
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        return work()
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def threads() -> None:
    heading("All threads against one")
    for shape in (Shape((22, 16), 64), *NARROW, *WIDE, *ODD):
        shape.data()
        race(str(shape), shape.ours(), {"one thread": shape.ours(Threads=1)})
    for shape in NARROW[0], WIDE[0]:
        shape.data()
        race(f"{shape}, 8 threads a core", shape.ours(Threads=8 * len(os.sched_getaffinity(0))), {"one thread": shape.ours(Threads=1)})
        race(
            f"{shape}, every core busy",
            partial(beside_busy_processes, shape.ours()),
            {"one thread": partial(beside_busy_processes, shape.ours(Threads=1))},
        )
