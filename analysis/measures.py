"""The measures of stored results. A summary describes its own, so its problem is not needed."""

from typing import Any

from graphlms.agents.measure import MSD, MSE, Measure

Facts = dict[str, Any]


def headline_of(summary: dict[str, Any]) -> Measure:
    """Results from before summaries named it have one of two, which their task tells apart."""
    if "headline" in summary:
        return Measure(**summary["headline"])
    return MSD if summary["task"] == "synthetic" else MSE


def measures_of(summary: dict[str, Any]) -> dict[str, Measure]:
    """The measures beside the headline, by name."""
    if "measures" in summary:
        return {entry["name"]: Measure(**entry) for entry in summary["measures"]}
    from graphlms.problems.shared_optimum import COST_GAP, DISAGREEMENT, HELD_OUT

    return {measure.name: measure for measure in (COST_GAP, DISAGREEMENT, *HELD_OUT)}


def survivors_key(headline: Measure) -> str:
    """The key of the headline without the dead nodes."""
    return f"survivors_{headline.name}"


def finished(summary: dict[str, Any]) -> dict[str, Facts]:
    """The facts of the algorithms that did not diverge."""
    return {name: f for name, f in summary["algorithms"].items() if not f.get("diverged")}


def diverged(summary: dict[str, Any]) -> dict[str, str]:
    """What happened to each algorithm that diverged."""
    algorithms = summary["algorithms"].items()
    return {name: f["diverged"]["problem"] for name, f in algorithms if f.get("diverged")}
