"""The tidy tables and the arrays of a run. Traffic is per run, averaged over the runs."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from graphlms.agents.measure import decibels
from graphlms.agents.memory import Array
from graphlms.analysis.measures import survivors_key
from graphlms.analysis.results import seconds
from graphlms.analysis.results.node_trace import moment_arrays, traced_tables
from graphlms.analysis.results.progress import own_scores, progress
from graphlms.analysis.results.statistics import interval_of, ratio
from graphlms.analysis.results.summary import BYTE_COUNTS, MESSAGE_COUNTS
from graphlms.analysis.results.track import Track
from graphlms.network.engine.records import LINK_CLASSES
from graphlms.network.links.columns import Column
from graphlms.network.links.trace import FATES
from graphlms.readers.targets import link_ends, reverse_links
from graphlms.scenarios.setup import Setup

Columns = dict[str, Any]
_TRAFFIC = (*MESSAGE_COUNTS, *BYTE_COUNTS, "received_bytes")


def run_columns(track: Track) -> Columns:
    return {
        "run": np.array(track.experiment.run_numbers),
        track.headline.name: track.headline.stored(track.error_by_run),
    }


class Tabulator:
    def __init__(self, setup: Setup, tracks: list[Track]) -> None:
        self.setup, self.tracks, self.graph = setup, tracks, setup.graph
        self.senders, self.receivers = link_ends(self.graph)
        self.has_baseline, self.has_truth = (
            bool(setup.data.labels["baseline"]),
            setup.data.has_truth,
        )
        self.headline = setup.data.headline
        self.labels = pd.array(self.graph.labels, dtype="str")

    def tables(self, summary: dict[str, Any]) -> dict[str, pd.DataFrame]:
        makers = {
            "curves": self._curves,
            "traffic": self._traffic,
            "trust": self._trust,
            "runs": run_columns,
            "nodes": self._nodes,
            "links": self._links,
        }
        if self.setup.settings.trace.nodes:
            makers["trace"] = self._trace
        tables = {
            name: pd.concat(
                [
                    pd.DataFrame({"algorithm": track.name} | make(track), copy=False)
                    for track in self.tracks
                ],
                ignore_index=True,
            )
            for name, make in makers.items()
        }
        measured = {track.name: progress(self.setup, track) for track in self.tracks}
        if parts := [
            pd.DataFrame({"algorithm": name} | own) for name, own in measured.items() if own
        ]:
            tables["progress"] = pd.concat(parts, ignore_index=True)
        if (counts := self.setup.data.class_counts) is not None:
            nodes, classes = np.indices(counts.shape).reshape(2, -1)
            names = pd.array(self.setup.data.classes, dtype="str")
            held = {"node": self.labels[nodes], "class": names[classes], "rows": counts.ravel()}
            tables["classes"] = pd.DataFrame(held)
        tables |= traced_tables(self.setup, self.tracks)
        faults = [
            {"fault": index, "algorithm": track.name}
            | {"kind": fault["kind"]}
            | {key: getattr(track.experiment.faults[index], key) for key in ("start", "stop")}
            | {"fired": track.times_fired[index]}
            | fault["impact"].get(track.name, {})
            for index, fault in enumerate(summary["faults"])
            for track in self.tracks
        ]
        return tables | ({"faults": pd.DataFrame(faults)} if faults else {})

    def arrays(self) -> dict[str, Array]:
        arrays, predictions = {"labels": np.array(self.graph.labels)}, {}
        for track in self.tracks:
            arrays[f"{track.name}/estimates"] = np.moveaxis(track.nodes.estimates, -1, 0).copy()
            predictions[track.name] = track.outcome.records.predictions.values[
                ..., track.position
            ].T
        arrays |= self.setup.data.arrays(self.tracks[0].nodes.truth, predictions)
        return arrays | moment_arrays(self.setup, self.tracks)

    def _curves(self, track: Track) -> Columns:
        count = track.experiment.iterations
        bounds = np.full((3, count), np.nan)
        by_run = ratio(track.spans.run_error, track.spans.run_scored)
        median = np.median(self.headline.stored(by_run), axis=1)
        bounds[:, track.outcome.records.span_ends] = *interval_of(self.headline, by_run), median
        columns: Columns = {
            "iteration": np.arange(count),
            self.headline.name: self.headline.stored(track.curve),
        }
        columns |= {"low": bounds[0], "high": bounds[1], "by_run.median": bounds[2]}
        if self.has_baseline:
            columns["baseline_mse"] = ratio(track.iterations.baseline, track.iterations.scored)
            columns["alone_mse"] = ratio(track.iterations.alone, track.iterations.scored)
        elif self.has_truth:
            columns["theory_msd_db"] = np.nan if track.theory is None else decibels(track.theory)
        sums = track.iterations
        if (sums.survivors < sums.scored).any() and not track.experiment.scores_mean:
            survivors = ratio(sums.survivors_error, sums.survivors)
            columns[survivors_key(self.headline)] = self.headline.stored(survivors)
        columns["scored_nodes"] = track.iterations.scored / track.experiment.runs
        return columns | seconds.curve_columns(track)

    def _traffic(self, track: Track) -> Columns:
        traffic = track.traffic_over_time
        columns = {"iteration": np.arange(track.experiment.iterations)}
        return (
            columns | {name: traffic[name] for name in _TRAFFIC} | {"energy_j": traffic["energy"]}
        )

    def _trust(self, track: Track) -> Columns:
        shares = ratio(track.spans.in_use, track.spans.links)
        columns = {
            f"{name}_trusted": share for name, share in zip(LINK_CLASSES, shares.T, strict=True)
        }
        return {"iteration": track.outcome.records.span_ends} | columns

    def _nodes(self, track: Track) -> Columns:
        graph = self.graph
        links, own = track.link_traffic, track.broadcast_traffic

        def total(ends: Array, name: str) -> Array:
            return np.bincount(ends, links[name], graph.nodes)

        errors, scored = track.nodes.error, track.nodes.scored.sum(axis=1)
        if track.experiment.scores_mean:
            errors = own_scores(self.setup, track)[self.headline.name] * track.nodes.scored
        positions = (
            np.full((graph.nodes, 2), np.nan) if graph.positions is None else graph.positions
        )
        columns = {"node": self.labels, "x": positions[:, 0], "y": positions[:, 1]}
        if self.has_baseline:
            columns["baseline_mse"] = ratio(track.nodes.baseline.sum(axis=1), scored)
        elif self.has_truth:
            columns["cluster"] = self._true_clusters()
        acks = total(self.receivers, "ack_bytes") - total(self.senders, "ack_bytes")
        return columns | {
            "inferred_cluster": self._inferred_clusters(track),
            self.headline.name: self.headline.stored(ratio(errors.sum(axis=1), scored)),
            **{
                name: total(self.senders, name) + own[name]
                for name in ("sent", "transmissions", "payload_bytes")
            },
            "total_bytes": total(self.senders, "total_bytes") + own["total_bytes"] + acks,
            "received_bytes": total(self.receivers, "received_bytes"),
            "energy_j": total(self.senders, "sender_energy")
            + total(self.receivers, "receiver_energy")
            + own["energy"],
            **seconds.node_columns(track, self.senders, graph.exists),
        }

    def _links(self, track: Track) -> Columns:
        traffic = track.link_traffic
        columns = {
            "sender": self.labels[self.senders],
            "receiver": self.labels[self.receivers],
            "weight": self.graph.weights.data,
        }
        if self.has_truth:
            clusters = self._true_clusters()
            columns["same_cluster"] = (clusters[self.senders] == clusters[self.receivers]) * 1
        columns["trusted"] = track.links.in_use.mean(axis=1)
        columns |= seconds.link_columns(track, self.setup.job.topology.timetable)
        columns |= {name: traffic[name] for name in _TRAFFIC} | {"energy_j": traffic["energy"]}
        return {name: column[self.graph.exists] for name, column in columns.items()}

    def _trace(self, track: Track) -> Columns:
        trace = track.outcome.records.trace
        trace = trace[trace.algorithm == track.position]
        trace = trace[np.lexsort([trace.link, trace.iteration])]
        has_come = trace.fate < FATES.index(Column.UNHEARD)
        times = {
            "sent_s": trace.handed_over,
            "arrived_s": np.where(has_come, trace.arrival, np.nan),
        }
        return {
            "iteration": trace.iteration,
            "sender": self.labels[self.senders[trace.link]],
            "receiver": self.labels[self.receivers[trace.link]],
            "fate": np.array([*map(str, FATES)])[trace.fate],
            "bytes": trace.size,
            "tries": trace.tries,
            "delay": trace.delay,
            "copies": trace.copies,
            **(times if track.is_timed else {}),
        }

    def _true_clusters(self) -> Array:
        """At the end: nodes with the same filter, numbered in the order of their first nodes."""
        truth = self.tracks[0].nodes.truth
        _, firsts, cluster = np.unique(truth, axis=0, return_index=True, return_inverse=True)
        return firsts.argsort().argsort()[cluster.ravel()]

    def _inferred_clusters(self, track: Track) -> Array:
        """The connected pieces of the edges whose links are all trusted in most runs."""
        trusted = (track.links.in_use.mean(axis=1) > 0.5) | ~self.graph.exists
        mutual = trusted & trusted[reverse_links(self.graph)]
        ends = (self.senders[mutual], self.receivers[mutual])
        edges = sparse.csr_array((np.ones(mutual.sum()), ends), shape=self.graph.weights.shape)
        return csgraph.connected_components(edges, directed=False)[1]
