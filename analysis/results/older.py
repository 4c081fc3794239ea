"""Results that earlier versions stored, as far as today's summaries can be had of them."""

from typing import Any

from graphlms.analysis.measures import finished, headline_of
from graphlms.analysis.results.replicates import samples_in
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.shared_target import shared_target, with_target
from graphlms.analysis.results.statistics import by_run
from graphlms.analysis.results.summary import for_json


def is_older(summary: dict[str, Any]) -> bool:
    """Such a run counted only living nodes, and took a target for reached once it was touched."""
    runs = [cell["summary"] for cell in summary.get("cells", ()) if "summary" in cell] or [summary]
    return any("dead_nodes" not in facts for facts in finished(runs[0]).values())


def leaves_out_the_dead(summary: dict[str, Any], algorithm: str) -> bool:
    """Whether the final error is that of some survivors only, and so ranks nothing."""
    facts = summary["algorithms"][algorithm]
    stops = [fault["stop"] for fault in summary["faults"] if fault["kind"] == "crash"]
    has_crashed = any(stop is None or stop > summary["score_from"] for stop in stops)
    return "dead_nodes" not in facts and bool(has_crashed or facts.get("runs_with_a_death"))


def up_to_date(result: Result) -> Result:
    """The result, or for an older one a copy with today's costs and with its worst runs."""
    if not is_older(result.summary):
        return result
    if "sweep" in result.summary:
        return with_target(result, shared_target([result]))
    result = with_target(result, result.summary["target"])
    for name, runs in samples_in(result.runs, "algorithm").items():
        facts = by_run(headline_of(result.summary), runs.values, runs.labels["run"])
        result.summary["algorithms"][name]["by_run"] = for_json(facts)
    return result
