"""What spoke for the number of clusters that `graphlms learn` chose, as people read it."""

from typing import Any

from graphlms.analysis.results.units import number
from graphlms.readers.labels import counted


def evidence_rows(summary: dict[str, Any]) -> list[dict[str, str]]:
    """A row for each number of clusters that was tried; none if the number was given."""
    rows = []
    for found in summary.get("evidence", []):
        is_first = found["n_clusters"] == 1
        row = {"clusters": str(found["n_clusters"]), "score": number(found["score"], "z.3f")}
        for key in ("against", "gain", "needed", "retest"):
            row[key] = number(None if is_first else found[key], "d" if key == "against" else "z.3f")
        rows.append(row | {"accepted": "yes" if found["accepted"] else "no"})
    return rows


def chosen(summary: dict[str, Any]) -> int:
    return max(found["n_clusters"] for found in summary["evidence"] if found["accepted"])


def verdict(summary: dict[str, Any]) -> str:
    count, stride = chosen(summary), summary["stride"]
    is_last = count == summary["evidence"][-1]["n_clusters"]
    why = (
        "the most that were tried"
        if is_last
        else "as more do not predict held-out signals clearly better"
    )
    text = f"Chose {counted(count, 'cluster')}, {why}."
    if stride > 1:
        text += f" One signal in {stride:,} counted, since consecutive ones are much alike."
    return text
