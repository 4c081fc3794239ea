"""Where the time went, who held the others up, and how queues and batteries fared."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from graphlms.analysis.report import plots_seconds, seconds
from graphlms.analysis.report.page import Block, Plot, Row, Table
from graphlms.analysis.report.parts import ITERATION
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import Entry, rows_of
from graphlms.analysis.results.units import amount, duration, energy, first_death, living, percent
from graphlms.analysis.results.wording import sentences

_MOST_NAMED = 3
_MOST_BARS = 10
_MOST_PANELS = 6
_MOST_MESSAGES = 60
_NOTICEABLE = 1e-3
"""The least share of the run's time for which a node is said to hold others up."""


def time_spent(run: Run) -> Iterator[Block]:
    if not (timed := _timed(run)):
        return
    shares = pd.DataFrame([_shares(run, entry) for entry in timed], [e.label for e in timed])
    yield Table(
        [
            _pace(run, entry)
            | {use: percent(shares.loc[entry.label].to_dict()[use]) for use in shares}
            for entry in timed
        ],
        sentences(
            "The shares are of the whole run, averaged over the nodes and the runs.",
            any(entry.facts["clock"] == "free" for entry in timed)
            and "A free node never waits, and can compute while its radio sends, so its shares "
            "may add up to more than all.",
            run.left_out,
        ),
        text=("Algorithm", "Clock"),
    )
    yield Plot("time", partial(plots_seconds.time_spent, shares), "Where a node's time went.")


def _timed(run: Run) -> list[Entry]:
    return [entry for entry in run.drawn if entry.is_timed and entry.value("seconds") > 0]


def _pace(run: Run, entry: Entry) -> Row:
    steps, clock = run.nodes("steps", entry.algorithm), entry.facts["clock"]
    each = duration(entry.value("seconds") / run.summary["iterations"])
    return {
        "Algorithm": entry.label,
        "Clock": clock,
        "Whole run": duration(entry.value("seconds")),
        f"A {ITERATION[clock]}": "–" if entry.facts["living_nodes"] == 0 else each,
        "Steps of a node": " to ".join(dict.fromkeys(map(amount, (steps.min(), steps.max())))),
    }


def _shares(run: Run, entry: Entry) -> dict[str, float]:
    shares = {
        use.capitalize(): run.nodes(f"{use}_s", entry.algorithm).mean() / entry.value("seconds")
        for use in ("computing", "sending", "waiting")
    }
    return shares | {"Idle or down": max(0, round(1 - sum(shares.values()), 9))}


def held_up(run: Run) -> Iterator[Block]:
    causes = {}
    for entry in _timed(run):
        caused = pd.Series(run.nodes("held_up_s", entry.algorithm).round(9), run.labels).nlargest(
            _MOST_BARS
        )
        if len(caused := caused[caused > _NOTICEABLE * entry.value("seconds")]):
            causes[entry] = caused
    if not causes:
        return
    yield Table(
        [
            {"Algorithm": entry.label, "Node": str(node), "Listeners waited": duration(waited)}
            | {"Share of the run": percent(waited / entry.value("seconds"))}
            for entry, caused in causes.items()
            for node, waited in caused.head(_MOST_NAMED).items()
        ],
        "How long each of a node's listeners waited for it, on average, beyond the time that the "
        "node itself waited. So a node that only passes a delay on is not blamed for it, but one "
        f"that is dead or unheard is. These are the first {_MOST_NAMED}; all are in nodes.csv.",
        text=("Algorithm", "Node"),
        title="Who held the others up",
    )
    draw = partial(plots_seconds.held_up, dict(list(causes.items())[:_MOST_PANELS]))
    yield Plot("held-up", draw, f"The nodes that held their listeners up most, up to {_MOST_BARS}.")


def queues(run: Run) -> Iterator[Block]:
    timed = _timed(run)
    if not any(run.nodes("sending_s", entry.algorithm).any() for entry in timed):
        return
    rows = []
    for entry in timed:
        longest, counts = run.nodes("longest_queue", entry.algorithm), entry.facts["messages"]
        rows.append(
            {
                "Algorithm": entry.label,
                "Longest queue": amount(longest.max()),
                "At node": str(run.labels[longest.argmax()]) if longest.any() else "–",
                "Overflowed": amount(counts["overflowed"]),
            }
        )
    caption = (
        "The most messages that waited at one radio in any run, beside the one on the air. A "
        "message that finds its queue full overflows, and is never sent."
    )
    yield Table(rows, caption, text=("Algorithm", "At node"), title="Queues")
    if any(entry.curve["backlog"].any() for entry in timed):
        yield Plot(
            "queues",
            partial(plots_seconds.over_seconds, "backlog", "Messages in the radios", timed),
            "What all radios still held as an iteration ended, averaged over the runs.",
        )


def batteries(run: Run) -> Iterator[Block]:
    yield Table(
        [_charge(run, entry) for entry in _timed(run) if entry.facts["living_nodes"] is not None],
        "The first death is a mean over the runs that saw one. The weakest node is the one that "
        "dies in most runs and soonest, or else the one that has used most of its battery.",
        text=("Algorithm", "Weakest node"),
        title="Batteries",
    )
    yield from seconds.living_plot(run.drawn, run.left_out)


def _charge(run: Run, entry: Entry) -> Row:
    nodes = rows_of(run.result.nodes, entry.algorithm)
    nodes = nodes.assign(used=(nodes["drained_j"] / nodes["battery_j"]).clip(upper=1))
    order = nodes.sort_values(["runs_died", "death_s", "used"], ascending=[False, True, False])
    return {
        "Algorithm": entry.label,
        "First death": first_death(entry.facts, run.summary),
        "Living nodes": living(entry.facts, run.summary),
        "Weakest node": str(order["node"].iloc[0]),
        "Its battery used": percent(order["used"].iloc[0]),
        "Energy": energy(entry.facts["energy_j"]),
    }


def messages(run: Run) -> Iterator[Block]:
    if "trace" not in run.result.tables or not run.is_timed or run.result.trace.empty:
        return
    name = run.result.trace["algorithm"].iloc[0]
    trace = rows_of(run.result.trace, name).head(_MOST_MESSAGES)
    ends = {*trace["sender"], *trace["receiver"]}
    labels = [label for label in run.labels.tolist() if label in ends]
    yield Plot(
        "messages",
        partial(plots_seconds.messages, trace, labels),
        f"The first {len(trace)} traced messages of {name}, each from when its sender handed it "
        "to the radio until it arrived.",
    )
