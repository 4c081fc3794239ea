"""One run's results, in the forms that the sections of its report share."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphlms.agents.memory import Array
from graphlms.analysis.report import parts, plots_time
from graphlms.analysis.report.layout import Layout, lay_out
from graphlms.analysis.results.behaviour import Behaviour
from graphlms.analysis.results.entries import entries_of, scenario_tables
from graphlms.analysis.results.in_short import leads_with_costs
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.wording import sentences


class Run:
    def __init__(self, result: Result) -> None:
        self.result, self.summary, self.labels = result, result.summary, result.arrays["labels"]
        self.entries = entries_of(result)
        self.headline, self.has_truth = self.entries[0].headline, "cluster" in result.nodes
        self.drawn = self.entries[: parts.MOST_CURVES]
        self.left_out = ""
        if len(self.entries) > len(self.drawn):
            self.left_out = f"Only the first {len(self.drawn)} algorithms are drawn."
        self.senders = [entry for entry in self.entries if entry.facts["total_bytes"] is not None]
        """The algorithms that pass messages: all but the centralised ones."""
        self.sender_names = [entry.algorithm for entry in self.senders]
        self.is_model = self.headline.name.startswith("held_out")
        """Whether it is ranked by held-out rows, which are then set against the costs at once."""
        self.leads_with_costs = leads_with_costs(self.entries)
        self.is_timed = any(entry.is_timed for entry in self.entries)
        self.has_traffic = any(entry.facts["total_bytes"] for entry in self.senders)
        self._rows: dict[tuple[str, str], Array] = {}

    def nodes(self, column: str, algorithm: str | None = None) -> Array:
        """Each algorithm's rows of `nodes` and `links` stand in the same order."""
        return self._column("nodes", column, algorithm)

    def links(self, column: str, algorithm: str | None = None) -> Array:
        return self._column("links", column, algorithm)

    def _column(self, name: str, column: str, algorithm: str | None) -> Array:
        table, key = self.result.tables[name], (name, algorithm or self.entries[0].algorithm)
        if key not in self._rows:
            self._rows[key] = np.flatnonzero(table["algorithm"] == key[1])
        return table[column].take(self._rows[key]).to_numpy()

    @cached_property
    def scenario(self) -> dict[str, Any]:
        return scenario_tables(self.result)

    @cached_property
    def ends(self) -> Array:
        """2 × links: senders and receivers."""
        return np.array([self.numbered(self.links(end)) for end in ("sender", "receiver")])

    def numbered(self, labels: Any) -> Array:
        return self._index.get_indexer(labels)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.labels.tolist(), dtype=object)

    @cached_property
    def behaviours(self) -> dict[str, Behaviour]:
        """The nodes' behaviour under each algorithm whose moments were recorded."""
        return {
            name: Behaviour(self.result, name, self.ends)
            for name in self.summary["algorithms"]
            if f"{name}/moments/error" in self.result.arrays
        }

    @cached_property
    def layout(self) -> Layout:
        positions = np.column_stack([self.nodes("x"), self.nodes("y")]).astype(float)
        layout = lay_out(len(self.labels), self.ends, positions, is_map=self.summary["geographic"])
        if self.moves:
            note = "The nodes stand where they started. They move, so no edges are drawn."
            return replace(layout, ends=layout.ends[:, :0], links=layout.links[:0], note=note)
        return replace(layout, note=sentences(layout.note, self.links_note))

    @property
    def moves(self) -> bool:
        graph = self.scenario.get("graph", {})
        return graph.get("kind") == "waypoints" or "movements" in graph

    @property
    def links_note(self) -> str:
        """What a caption must say where links come and go."""
        varies = self.moves or "present" in self.result.links
        return "Links come and go, and each pair that ever had one is shown." * varies

    @property
    def shading(self) -> str:
        """What the caption of a figure over the iterations says of the faults."""
        end, faults = self.summary["iterations"], self.summary["faults"]
        shaded = [plots_time.is_shaded(fault, end) for fault in faults if "periods" not in fault]
        return sentences(
            any(shaded) and "Shading marks the periods of faults.",
            not all(shaded) and "Faults that last the whole run are not shaded.",
            len(shaded) < len(faults)
            and "A fault that falls on other iterations for each algorithm is not shaded.",
        )
