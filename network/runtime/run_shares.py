"""Hosts that each take all nodes through some of the runs, and so never wait for each other."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.loop import groups_of
from graphlms.network.engine.records import Divergences, Finals, Measurements, Records
from graphlms.network.lanes.snapshot import Snapshot
from graphlms.network.runtime.job import Job

LEAST_RUNS = 8
"""With fewer runs for each host, sharing out the nodes is as quick."""
MOST_COPIED_BYTES = 200e6
"""Every host gets the whole graph and all samples."""
_LINK_BYTES = 200


def shares_runs(job: Job, hosts: int) -> bool:
    """An actor per node is what the user asked for. With clocks or crashes, the moments are means
    over the runs in which a node lives, which do not merge."""
    experiment = job.experiment
    copied = _LINK_BYTES * len(job.topology.links_in) + job.problem.memory(1, 1)
    return (
        1 < hosts < len(job.labels)
        and experiment.runs >= LEAST_RUNS * hosts
        and copied * hosts <= MOST_COPIED_BYTES
        and not (experiment.timings or experiment.scores_mean or job.has_crashes)
    )


class RunShares:
    """What it merges looks as if one host had made all runs, so any placement can go on from it."""

    def __init__(self, job: Job, hosts: int) -> None:
        self._whole = job.experiment
        edges = [number * self._whole.runs // hosts for number in range(hosts + 1)]
        self._runs = [slice(*ends) for ends in pairwise(edges)]
        self._weights = np.diff(edges) / edges[-1]
        self.groups = groups_of(self.experiment(0), job.topology, job.problem)
        """All hosts have the same batches, so their snapshots match."""

    def experiment(self, number: int) -> Experiment:
        runs, whole = self._runs[number], self._whole
        own = replace(whole, first_run=whole.first_run + runs.start, runs=runs.stop - runs.start)
        return replace(own, trace=range(0), traced_nodes=()) if number else own

    def snapshots(self, number: int, whole: list[Snapshot]) -> list[Snapshot]:
        """State with no axis for the runs is a sum over them, which the first host carries on."""

        def share(array: Array) -> Array:
            return array[..., self._runs[number]] if array.shape[-1] > 1 else array * (not number)

        return [Snapshot(s.ids, {name: share(a) for name, a in s.arrays.items()}) for s in whole]

    def joined_snapshots(self, shares: Sequence[list[Snapshot]]) -> list[Snapshot]:
        def joined(arrays: list[Array]) -> Array:
            return _side_by_side(arrays) if arrays[0].shape[-1] > 1 else _sum(arrays)

        return [
            Snapshot(same[0].ids, {n: joined([s.arrays[n] for s in same]) for n in same[0].arrays})
            for same in zip(*shares, strict=True)
        ]

    def records(self, shares: Sequence[Records]) -> Records:
        """What is not named here is of the first run alone, or the same for all."""

        def table(name: str, **merges: Any) -> Any:
            return _merged([getattr(share, name) for share in shares], **merges)

        def mean(arrays: list[Array]) -> Array:
            return np.average(arrays, axis=0, weights=self._weights).astype(np.float32)

        sums, by_run = dict.fromkeys(shares[0].iterations.columns(), _sum), _side_by_side
        return replace(
            shares[0],
            iterations=table("iterations", **sums),
            spans=table(
                "spans", run_error=by_run, run_scored=by_run, links=_sum, in_use=_sum, fired=_sum
            ),
            offsets=table("offsets", total=by_run, square=by_run, nodes=by_run),
            divergences=Divergences.joined([share.divergences for share in shares]),
            measurements=Measurements.of_all_nodes([share.measurements for share in shares]),
            node_moments=table("node_moments", error=_sum, count=_sum),
            link_moments=table("link_moments", in_use=mean, received=mean),
        )

    def finals(self, shares: Sequence[Finals]) -> Finals:
        names = ("estimates", "buffers", "error", "baseline", "scored", "is_dead")
        nodes, links = ([getattr(share, table) for share in shares] for table in ("nodes", "links"))
        return shares[0]._replace(
            nodes=_merged(nodes, traffic=_sum, **dict.fromkeys(names, _side_by_side)),
            links=_merged(links, traffic=_sum, level=_side_by_side, in_use=_side_by_side),
        )


def _merged(tables: list[Any], **merges: Any) -> Any:
    columns = {name: merge([vars(t)[name] for t in tables]) for name, merge in merges.items()}
    return replace(tables[0], **columns)


def _side_by_side(arrays: list[Array]) -> Array:
    return np.concatenate(arrays, axis=-1)


def _sum(arrays: list[Array]) -> Array:
    with np.errstate(all="ignore"):  # an algorithm may have diverged
        return np.sum(arrays, axis=0)
