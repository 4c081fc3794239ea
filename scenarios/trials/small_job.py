"""A few nodes and iterations of a job, in which all of the user's code runs."""

from copy import copy
from dataclasses import replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.plugins import is_plugin
from graphlms.network.faults import Fault, Forging
from graphlms.network.faults.plan import columns_of
from graphlms.network.graphs.topology import Topology
from graphlms.network.runtime.job import Job

ITERATIONS = 48
"""Enough for learnt trust to begin."""
MOST_DEGREE = 64


def small_job(job: Job) -> Job:
    """The other nodes stand on a host that never sends, so what they say is zero."""
    ids, neighbor = _few_nodes(job.topology)
    topology = _lying(job, neighbor)
    topology = topology.placed(1 - np.isin(topology.nodes.id, ids)).part(ids)
    experiment = replace(
        job.experiment,
        faults=tuple(map(_from_the_start, job.experiment.faults)),
        timings=(),
        marks=(min(ITERATIONS, job.experiment.iterations) - 1,),
        moments=0,
        trace=range(0),
        may_pad=False,
    )
    return Job(experiment, topology, job.problem.part(topology))


def _few_nodes(topology: Topology) -> tuple[Array, Array]:
    """Up to three nodes of the commonest degree, and so of one batch, one of the least degree, and
    a neighbour of the first. That neighbour is also returned apart."""
    degrees = topology.nodes.degree
    counts = np.bincount(degrees)
    commonest = 1 + counts[1:].argmax() if len(counts) > 1 else 0
    alike = np.flatnonzero(degrees == commonest)[:3]
    neighbors = topology.part(alike[:1]).links_in.sender
    neighbor = neighbors[degrees[neighbors] <= MOST_DEGREE][:1]
    return np.unique([*alike, degrees.argmin(), *neighbor]), neighbor


def _lying(job: Job, liars: Array) -> Topology:
    """The topology with those nodes among the liars of each attack, so that its code runs."""
    faults, targeted = job.experiment.faults, job.topology.nodes.targeted.copy()
    for fault, column in zip(faults, columns_of(faults), strict=True):
        if isinstance(fault, Forging):
            targeted[liars, column] = True
    nodes = replace(job.topology.nodes, targeted=targeted)
    return replace(job.topology, nodes=nodes, neighbors=nodes)


def _from_the_start(fault: Fault) -> Fault:
    early = copy(fault)
    if is_plugin(fault.kind):
        early.start = 0
    return early
