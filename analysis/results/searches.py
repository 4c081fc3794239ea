"""A search's results: its trials as a table, and how its measure is shown."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from graphlms.agents.measure import Measure
from graphlms.analysis.measures import survivors_key
from graphlms.analysis.results import sweeps, units
from graphlms.analysis.results.replicates import Cell
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.summary import FORMAT, for_json, joint_digest
from graphlms.analysis.results.wording import dead_at_the_end, sentences, uneven
from graphlms.scenarios.setup import Setup

_MEASURES = (
    Measure("to_target.seconds", "Time to the target", "s"),
    Measure("to_target.iterations", "Iterations to the target"),
    Measure("to_target.total_bytes", "Bytes to the target"),
    Measure("to_target.energy_j", "Energy to the target", "J"),
    Measure("first_death_s", "First death", "s", "higher"),
    Measure("living_nodes", "Living nodes", better="higher"),
    Measure("delivery", "Delivery", "%", "higher"),
    Measure("messages.delivered", "Messages delivered", better="higher"),
)


def measure_named(key: str, headline: Measure, declared: dict[str, Measure]) -> Measure:
    """The measure of an algorithm's facts under that dotted key. One that is unknown is a cost."""
    known = {measure.name: measure for measure in _MEASURES} | declared | {headline.name: headline}
    own = key.removeprefix("measures.")
    if measure := known.get(own.removeprefix("node_") if own not in known else ""):
        return replace(measure, name=key, heading=f"{measure.heading} of the nodes")
    if key in ("by_run.median", "by_run.worst", survivors_key(headline)):
        whose = f"{key.partition('.')[2]} run" if "." in key else "survivors"
        return replace(
            headline, name=key, heading=f"{headline.heading or headline.name} of the {whose}"
        )
    measure = known.get(own) or Measure(key)
    return replace(measure, name=key)


def shown(measure: Measure, value: float | None, status: str = "done") -> str:
    if status != "done":
        return status
    if value is None:
        return "not reached" if measure.name.startswith("to_target.") else "none"
    if measure.unit == "s":
        return units.duration(value)
    return units.amount(value) if value >= 1e4 else measure.text(value, with_unit=True)


def hidden_by_mean(headline: Measure, cell: Cell) -> str:
    """What a trial's final value leaves unsaid: its dead nodes, and a run far from the others."""
    if "summary" not in cell:
        return ""
    (facts,) = cell["summary"]["algorithms"].values()
    dead, left = facts["dead_nodes"], facts[survivors_key(headline)]
    return sentences(
        dead and dead_at_the_end(facts, cell["summary"]),
        dead
        and left is not None
        and f"The survivors alone have {headline.text(left, with_unit=True)}.",
        facts["by_run"]["is_uneven"]
        and f"The runs differ much: {uneven(headline, facts['by_run'])}. To repeat that one, add "
        f"--set first_run={facts['by_run']['worst_run']} --set runs=1.",
    )


def refused_cell(values: dict[str, Any], algorithm: str, problem: str) -> Cell:
    """The record of a trial whose values make no valid scenario."""
    return sweeps.diverged_cell(values, {algorithm: {"problem": problem}}) | {"status": "refused"}


def search_result(
    whole: Setup,
    search: dict[str, Any],
    algorithms: dict[str, dict[str, Any]],
    trials: list[tuple[Cell, dict[str, Any]]],
    drawn: dict[tuple[str, str], Cell],
    cells: list[Cell],
) -> Result:
    """`trials` has each trial's cell and further columns, and `drawn` the cells whose curves are
    kept, by algorithm and label. `cells` are all that ran, with those that serve as references."""
    rows = [
        sweeps.rows_of_cell(0, cell)[0] | {"status": cell["status"]} | columns
        for cell, columns in trials
    ]
    first = ["algorithm", "trial", "stage", *search["keys"], "status", search["measure"]["name"]]
    table = sweeps.table_of([rows], search["keys"]).drop(columns="cell", errors="ignore")
    tables = {"trials": table.reindex(columns=list(dict.fromkeys([*first, *table])))}
    curves = [
        pd.DataFrame({"algorithm": name, "trial": label} | cell["curves"][name])
        for (name, label), cell in drawn.items()
        if "curves" in cell
    ]
    if curves:
        error = whole.data.headline.name
        joined = pd.concat(curves, ignore_index=True)[["algorithm", "trial", "iteration", error]]
        tables["curves"] = joined.astype({error: float})
    summaries = [cell["summary"] for cell in cells if "summary" in cell]
    summary = {
        "format": FORMAT,
        "name": whole.scenario.name,
        "description": whole.settings.description,
        "task": whole.data.labels["task"],
        "headline": asdict(whole.data.headline),
        "nodes": whole.graph.nodes,
        "links": whole.graph.links,
        "iterations": whole.data.iterations,
        "runs": whole.settings.runs,
        "digest": joint_digest([summary["digest"] for summary in summaries]),
        "notes": list(whole.notes),
        "runtime": sweeps.joint_runtime([summary["runtime"] for summary in summaries]),
        "search": search,
        "algorithms": algorithms,
        "tables": list(tables),
    }
    return Result(for_json(summary), tables, {"labels": np.array(whole.graph.labels)})
