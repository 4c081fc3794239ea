"""The centralised bound: one estimate per true cluster, updated from all its nodes' samples."""

import numpy as np

from graphlms.network.engine.loop import RoundLoop


class FusionCenter:
    """Takes the place of the swap of frames, on a host that holds every node.

    Averaging ψ over a cluster whose nodes all hold the same h is one step along the cluster's mean
    gradient, which is what a fusion centre would take.
    """

    def __init__(self, loop: RoundLoop) -> None:
        self.steppers, self.runs = loop.steppers, loop.experiment.runs
        self.ids = np.concatenate([stepper.batch.ids for stepper in self.steppers])
        self.distinct = np.unique(self.ids, return_index=True)[1]
        self.ends = np.cumsum([stepper.batch.size for stepper in self.steppers])[:-1]
        self.truth = np.empty(0)

    def __call__(self, exchange: int) -> None:
        self._find_clusters()
        for programs in zip(*(stepper.programs for stepper in self.steppers), strict=True):
            sent = [program.ports[0].value for program in programs]
            adapted = np.concatenate(sent, axis=1).reshape(len(sent[0]), -1, self.runs)
            means = np.add.reduceat(adapted[:, self.by_cluster], self.firsts, axis=1) / self.sizes
            shares = np.split(means[:, self.cluster], self.ends, axis=1)
            for value, share in zip(sent, shares, strict=True):
                value[...] = share.reshape(value.shape)

    def _find_clusters(self) -> None:
        truth = np.concatenate([s.world.truth[:, :: self.runs] for s in self.steppers], axis=1)
        if np.array_equal(truth, self.truth):
            return
        self.truth, self.cluster = truth, np.unique(truth, axis=1, return_inverse=True)[1].ravel()
        self.by_cluster = self.distinct[self.cluster[self.distinct].argsort(kind="stable")]
        sizes = np.bincount(self.cluster[self.distinct])
        self.firsts, self.sizes = sizes.cumsum() - sizes, sizes[:, None]
