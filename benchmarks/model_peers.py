"""The contenders of models.py: a NumPy script, and decentralizepy's own `DPSGDNode`.

Both train 784–64–10 on a ring of 16, with batches of 32, a step of 0.1 and weights of a third.
"""

import gzip
import json
import logging
import multiprocessing
import socket
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

NODES, HIDDEN, BATCH, STEP = 16, 64, 32, 0.1


def fashion(folder, part):
    images, labels = (
        np.frombuffer(gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8)
        for name in ("images-idx3", "labels-idx1")
    )
    return images[16:].reshape(-1, 784), labels[8:].astype(np.int64)


def script(folder, iterations):
    """Returns the iterations' seconds, and the mean model's test accuracy, which is not timed."""
    images, labels = fashion(folder, "train")
    images, random = images / np.float32(255), np.random.default_rng(0)
    cuts = np.cumsum([HIDDEN * 784, HIDDEN, 10 * HIDDEN])

    def layers(x):
        w1, b1, w2, b2 = np.split(x, cuts)
        return w1.reshape(HIDDEN, 784), b1, w2.reshape(10, HIDDEN), b2

    start = random.uniform(-1, 1, cuts[-1] + 10) / np.repeat([28, 8], [cuts[1], 10 * HIDDEN + 10])
    models = np.tile(start.astype(np.float32), (NODES, 1))
    adapted, share, rows = np.empty_like(models), len(images) // NODES, np.arange(BATCH)
    views = [(layers(x), layers(psi)) for x, psi in zip(models, adapted, strict=True)]
    began = time.perf_counter()
    for _ in range(iterations):
        chosen = random.integers(share, size=(NODES, BATCH)) + share * np.arange(NODES)[:, None]
        for k, ((w1, b1, w2, b2), (d1, e1, d2, e2)) in enumerate(views):
            inputs = images[chosen[k]]
            hidden = np.maximum(inputs @ w1.T + b1, 0)
            change = hidden @ w2.T + b2
            change = np.exp(change - change.max(axis=1, keepdims=True))
            change /= change.sum(axis=1, keepdims=True)
            change[rows, labels[chosen[k]]] -= 1
            change *= -STEP / BATCH
            below = (change @ w2) * (hidden > 0)
            np.matmul(change.T, hidden, out=d2)
            np.matmul(below.T, inputs, out=d1)
            change.sum(axis=0, out=e2)
            below.sum(axis=0, out=e1)
            adapted[k] += models[k]
        for k, mixed in enumerate(models):
            np.add(adapted[k - 1], adapted[k], out=mixed)
            mixed += adapted[(k + 1) % NODES]
            mixed *= np.float32(1 / 3)
    seconds = time.perf_counter() - began
    (w1, b1, w2, b2), (images, labels) = layers(models.mean(axis=0)), fashion(folder, "t10k")
    outputs = np.maximum(images / np.float32(255) @ w1.T + b1, 0) @ w2.T + b2
    return seconds, (outputs.argmax(axis=1) == labels).mean()


def decentralizepy(checkout, folder, iterations):
    """Returns the seconds from when all nodes are connected until the last has ended.

    It never scores, logs nothing, and keeps its files in memory. It rewrites a growing file in each
    iteration, so a short run shows it at its best.
    """
    context = multiprocessing.get_context("spawn")
    ready, times = context.Barrier(NODES), context.Queue()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = 10_000 + probe.getsockname()[1] % 10_000
    with tempfile.TemporaryDirectory(dir="/dev/shm") as logs:
        Path(logs, "addresses.json").write_text(json.dumps({"0": "127.0.0.1"}))
        arguments = (checkout, folder, iterations, logs, port, ready, times)
        nodes = [context.Process(target=_node, args=(k, *arguments)) for k in range(NODES)]
        for node in nodes:
            node.start()
        try:
            starts, ends = zip(*(times.get(timeout=600) for _ in nodes), strict=True)
        finally:
            for node in nodes:
                node.kill()
                node.join()
    return max(ends) - min(starts)


def _node(rank, checkout, folder, iterations, logs, port, ready, times):
    sys.path.insert(0, str(checkout / "src"))
    import torch
    from decentralizepy.datasets.Dataset import Dataset
    from decentralizepy.graphs.Ring import Ring
    from decentralizepy.mappings.Linear import Linear
    from decentralizepy.models.Model import Model
    from decentralizepy.node.DPSGDNode import DPSGDNode

    class Fashion(Dataset):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            images, labels = (part[rank::NODES].copy() for part in fashion(folder, "train"))
            self.images, self.labels = torch.tensor(images) / 255, torch.tensor(labels)

        def get_trainset(self, batch_size, shuffle):
            """Quicker than a DataLoader, which would shuffle all rows for one batch."""
            chosen = torch.randint(len(self.labels), (batch_size,))
            return [(self.images[chosen], self.labels[chosen])]

        def get_testset(self):
            return None

    class Network(Model):
        def __init__(self):
            super().__init__()
            self.first, self.second = torch.nn.Linear(784, HIDDEN), torch.nn.Linear(HIDDEN, 10)

        def forward(self, inputs):
            return self.second(self.first(inputs).relu())

    class Timed(DPSGDNode):
        def run(self):
            ready.wait(600)
            self.began = time.time()
            super().run()

        def disconnect_neighbors(self):
            times.put((self.began, time.time()))
            super().disconnect_neighbors()

    globals().update(Fashion=Fashion, Network=Network)
    config = {
        "DATASET": {
            "dataset_package": __name__,
            "dataset_class": "Fashion",
            "model_class": "Network",
        },
        "OPTIMIZER_PARAMS": {
            "optimizer_package": "torch.optim",
            "optimizer_class": "SGD",
            "lr": STEP,
        },
        "TRAIN_PARAMS": {
            "training_package": "decentralizepy.training.Training",
            "training_class": "Training",
            "loss_package": "torch.nn",
            "loss_class": "CrossEntropyLoss",
            "batch_size": BATCH,
        },
        "COMMUNICATION": {
            "comm_package": "decentralizepy.communication.TCP",
            "comm_class": "TCP",
            "addresses_filepath": str(Path(logs, "addresses.json")),
            "offset": port,
        },
        "SHARING": {
            "sharing_package": "decentralizepy.sharing.Sharing",
            "sharing_class": "Sharing",
        },
    }
    never = iterations + 1
    Timed(
        rank,
        0,
        Linear(1, NODES),
        Ring(NODES),
        config,
        iterations,
        logs,
        logs,
        logging.ERROR,
        never,
        never,
        0,
    )
