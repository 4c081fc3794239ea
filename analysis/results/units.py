"""Numbers as people read them. What is unknown is a dash."""

import math
from typing import Any

from rich import filesize

from graphlms.agents.measure import Measure

_SHARE = Measure("share", unit="%")
UNSETTLED = "Not settled: the error is still moving, so this is no steady state. Run for longer."


def number(value: float | None, style: str = ".4g") -> str:
    return "–" if value is None or math.isnan(value) else format(value, style)


def span(low: float | None, high: float | None, measure: Measure) -> str:
    ends = measure.text(low), measure.text(high)
    if ends[0] == "–":
        return "–" if ends[1] == "–" else f"up to {ends[1]}"
    return " to ".join(ends)


def amount(value: float | None) -> str:
    """A count, or its mean over the runs, which is never rounded to zero."""
    return number(value, ".3g" if value and abs(value) < 10 else ",.0f")


def out_of(part: float, whole: int) -> str:
    """A mean count that is never rounded to none or to all."""
    digits = next((d for d in range(2, 12) if 0 < round(part, d) < whole), 2)
    return f"{round(part, digits):,.{digits}f}".rstrip("0").rstrip(".") + f" of {whole:,}"


def percent(value: float | None) -> str:
    return _SHARE.text(value)


def size(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "–"
    return (
        f"{amount(value)} bytes" if 0 < value < 1 else filesize.decimal(round(value), precision=2)
    )


def energy(joules: float | None) -> str:
    if joules is None or not math.isfinite(joules):
        return "–"
    for scale, unit in ((1e6, "MJ"), (1e3, "kJ"), (1, "J"), (1e-3, "mJ"), (1e-6, "µJ")):
        if joules >= scale:
            return f"{joules / scale:.4g} {unit}"
    return f"{joules * 1e9:.4g} nJ" if joules else "0 J"


def duration(seconds: float | None, digits: int = 4) -> str:
    if seconds is None or not math.isfinite(seconds):
        return "–"
    for least, scale, unit in (
        (172_800, 86_400, "days"),
        (7200, 3600, "h"),
        (1, 1, "s"),
        (1e-3, 1e-3, "ms"),
    ):
        if seconds >= least:
            return f"{float(f'{seconds / scale:.{digits}g}'):,.12g} {unit}"
    return f"{float(f'{seconds * 1e6:.{digits}g}'):g} µs" if seconds else "0 s"


def first_death(facts: dict[str, Any], summary: dict[str, Any]) -> str:
    """A mean over only some of the runs says so: in the others, all nodes lasted longer."""
    some, runs = facts.get("runs_with_a_death"), summary["runs"] * summary.get("replicates", 1)
    if not some:
        return "–" if some is None else "none"
    return duration(facts["first_death_s"]) + f" in {some:,} of {runs:,} runs" * (some < runs)


def living(facts: dict[str, Any], summary: dict[str, Any]) -> str:
    """The nodes with some charge left at the end."""
    if (count := facts.get("living_nodes")) is None:
        return "–"
    return out_of(count, summary["nodes"])


def unreached(facts: dict[str, Any], summary: dict[str, Any]) -> str:
    """Why there is no cost of reaching the target."""
    if summary["target"] is None:
        return "met from the start" if summary.get("target_note") else "–"
    some = facts.get("reached_target")
    return f"reached by {some} of {summary['replicates']}" if some else "not reached"


def escapes(summary: dict[str, Any]) -> list[str]:
    """A sentence for each fault in seconds that some algorithms never meet."""
    names = [
        [name for name, (at, _) in fault.get("periods", {}).items() if at >= summary["iterations"]]
        for fault in summary["faults"]
    ]
    return [
        f"With {', '.join(f'“{name}”' for name in some)}, the run ends before fault {at} starts."
        for at, some in enumerate(names)
        if some
    ]


def times(count: str) -> str:
    return "once" if count == "1" else f"{count} times"


def times_fired(faults: list[dict[str, Any]]) -> str:
    """How often those faults fired together, as a range if it differs between the algorithms."""
    least = sum(min(f.get("fired_by", {}).values(), default=f["fired"]) for f in faults)
    counts = (least, sum(fault["fired"] for fault in faults))
    return " to ".join(dict.fromkeys(map(amount, counts)))


def caveats(label: str, facts: dict[str, Any]) -> list[str]:
    """The assumptions that an algorithm did not meet, to stand wherever its final error does."""
    return [f"“{label}”: {sentence}" for sentence in facts.get("unmet", ())]
