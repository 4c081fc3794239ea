"""What the reports of a run, a sweep and a comparison have in common."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from graphlms.analysis.report import plots_costs
from graphlms.analysis.report.drawing import MOST_BANDS
from graphlms.analysis.report.page import Block, Listing, Plot, Row, Table, sentences
from graphlms.analysis.results.entries import Entry, pareto_front, scenario_text
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.units import (
    amount,
    caveats,
    duration,
    energy,
    first_death,
    living,
    number,
    percent,
    size,
    span,
)
from graphlms.readers.labels import counted

MOST_CURVES = 20
_MOST_UNMET = 8
ITERATION = {"wait": "round", "free": "slot"}
"""What an iteration is called under each clock."""


def listed(names: Sequence[str], most: int) -> str:
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def named(entries: Sequence[Entry]) -> str:
    """The entries' labels, in quotes, since a name such as everyone would read as a plain word."""
    return listed([f"“{entry.label}”" for entry in entries], 3)


def ranking(entries: Sequence[Entry]) -> str:
    """Which has the least error, and what speaks against relying on that."""
    ranked = sorted((e for e in entries if math.isfinite(e.error)), key=lambda e: e.rank)
    if not ranked:
        return "There is no final error to give."
    best, worst = ranked[0], ranked[-1]
    low, high = (best.headline.text(entry.error, with_unit=True) for entry in (best, worst))
    first, last = ("least", "greatest")[:: best.headline.sign]
    verdict = f"The {first} final {best.headline.noun} is {low}, with {named([best])}, "
    verdict += f"and the {last} {high}, with {named([worst])}."
    if low == high:
        verdict = f"The final {best.headline.noun} is {low} with {named(ranked)}."
    close = [
        e
        for e in ranked[1:]
        if e.interval[0] <= best.interval[1] and not e.interval[1] < best.interval[0]
    ]
    moving = [entry for entry in ranked if entry.is_unsettled]
    is_single = best.summary["runs"] == 1 == best.replicates and not best.summary["baseline"]
    return sentences(
        verdict,
        low != high and close and f"The best one's interval overlaps that of {named(close)}.",
        low != high and is_single and "That is from a single run, so chance may play a part.",
        moving and f"The error of {named(moving)} is still moving, and is no steady state.",
        unmet(ranked),
    )


def unmet(entries: Sequence[Entry]) -> str:
    """The assumptions that were not met, as far as there is room for them."""
    lines = [line for entry in entries for line in caveats(entry.label, entry.facts)]
    more = len(lines) - _MOST_UNMET
    return sentences(*lines[:_MOST_UNMET], more > 0 and f"summary.json has {more:,} more such.")


def scores(entry: Entry) -> Row:
    facts, (low, high) = entry.facts, entry.interval
    baseline, alone = entry.value("baseline_mse"), facts.get("alone_mse")
    error = "all dead" if entry.has_died_out else entry.headline.text(entry.error)
    return {
        entry.headline.title: error,
        "Assumptions unmet": amount(len(facts.get("unmet", ())) or None),
        "After": duration(facts.get("seconds")),
        "Settled": {True: "yes", False: "no", None: "–"}[facts.get("settled")],
        "95% interval": span(low, high, entry.headline),
        "The nodes' own": entry.headline.text(facts.get(f"node_{entry.headline.name}")),
        "Theory (dB)": number(facts["theory_msd_db"], "z.2f"),
        "Baseline's MSE": number(baseline),
        "MSE alone": number(alone),
        "Ratio": number(entry.error / baseline if baseline else None, ".3f"),
        "Ratio alone": number(alone / baseline if baseline and alone is not None else None, ".3f"),
        "False links": percent(facts["false_links"]),
        "Missed links": percent(facts["missed_links"]),
        "Liars' links": percent(facts["dishonest_links"]),
        "Delivery": percent(facts.get("delivery") if facts.get("seconds") else None),
        "Bytes": size(facts["total_bytes"]),
        "Energy": energy(facts["energy_j"]),
        "First death": first_death(facts, entry.summary),
        "Living nodes": living(facts, entry.summary),
    }


def scores_caption(entries: Sequence[Entry]) -> str:
    def any_has(key: str) -> bool:
        return any(entry.facts.get(key) is not None for entry in entries)

    if entries[0].summary["baseline"]:
        baselines = " or ".join(dict.fromkeys(entry.summary["baseline"] for entry in entries))
        scoring = f"The baseline is {baselines}; a ratio below 1 beats it."
    elif entries[0].summary.get("scores_mean"):
        scoring = (
            "It is that of the mean of the honest, live nodes' last estimates, averaged over the "
            "runs. No node holds that mean, and the nodes' own may do worse."
        )
    else:
        scored = "the last tenth of the iterations"
        if any("partial" in entry.summary for entry in entries):
            scored += " (in partial results, over as many as they state)"
        scoring = f"It is averaged over {scored}, the runs and the honest, live nodes."
    energy_notes = filter(None, (entry.facts.get("energy_note") for entry in entries))
    return sentences(
        entries[0].headline.meaning or f"The headline measure is {entries[0].headline.noun}.",
        scoring,
        unmet(entries),
        any_has("seconds") and "After is the network's own time at the end of the run.",
        any_has("living_nodes")
        and "The first death is when a battery first runs out, averaged over the runs in which "
        "one does. Only living nodes have an error.",
        any_has("alone_mse")
        and "Alone is the same model at nodes that exchange no message at all, so the step from "
        "there to the MSE is what the messages bought.",
        any(entry.is_unsettled for entry in entries)
        and "An error that has not settled is still moving: it is no steady state, and a longer "
        "run may rank the algorithms otherwise.",
        _interval_caption(entries),
        (any_has("false_links") or any_has("missed_links"))
        and "False links are the share of links across clusters that are trusted at the end, and "
        "missed links the share within clusters that are not.",
        any_has("dishonest_links")
        and "Liars' links are the share of links from liars that are trusted.",
        "Bytes and energy are those of the whole network in one run.",
        *(f"No energy is given: {note}." for note in list(energy_notes)[:1]),
    )


def _interval_caption(entries: Sequence[Entry]) -> str:
    are_means = {entry.replicates > 1 for entry in entries}
    over_seeds = "are means over the swept seeds, with the interval across those"
    if True in are_means:
        if False in are_means:
            return (
                f"A sweep's numbers {over_seeds}. Other intervals are over the runs on one graph."
            )
        return f"All numbers {over_seeds}."
    if all(entry.summary["runs"] == 1 for entry in entries):
        return "One run gives no interval."
    if all(math.isnan(entry.interval[1]) for entry in entries):
        return "The runs do not differ, so they give no interval."
    return "The interval is over the runs, on one graph."


def to_target(entry: Entry) -> Row:
    reached, first = entry.facts["to_target"], "Time" if entry.is_timed else "Iterations"
    if reached is None:
        if entry.summary["target"] is None:
            return {first: "–"}
        some = entry.facts.get("reached_target")
        return {first: f"reached by {some} of {entry.replicates}" if some else "not reached"}
    noun = ITERATION.get(entry.facts.get("clock", ""))
    return {
        "Time": duration(reached.get("seconds")),
        "Iterations": counted(round(reached["iterations"]), noun)
        if noun
        else amount(reached["iterations"]),
        "Bytes": size(reached["total_bytes"]),
        "Energy": energy(reached["energy_j"]),
    }


def target_caption(entry: Entry) -> str:
    curve = (
        "moving mean over a tenth of the iterations" if entry.headline.is_rough else "mean curve"
    )
    default = ", or by default 3 dB above the best final MSD"
    if not (entry.headline.is_error and entry.headline.unit == "dB"):
        default = ", or by default 95% of the way to the best final value"
        default *= not entry.headline.is_rough
    return (
        f"What is spent until the {curve} first reaches the target. The target is "
        f"report.target{default}. One that is met at the start is no target."
    )


def target_text(entry: Entry) -> str:
    return entry.headline.text(entry.summary["target"], with_unit=True)


def target_phrase(entry: Entry) -> str:
    headline, value = entry.headline, target_text(entry)
    return f"an error of {value}" if headline.is_error else f"{value} in {headline.noun}"


def told_apart(entries: Sequence[Entry], by: Sequence[object]) -> list[Entry]:
    """An algorithm keeps its colour, so markers and dashes tell its curves apart by these keys."""
    variants = {key: variant for variant, key in enumerate(dict.fromkeys(by))}
    if len(variants) == 1:
        return list(entries)
    return [replace(e, variant=variants[key]) for e, key in zip(entries, by, strict=True)]


def band_caption(entries: Sequence[Entry]) -> str:
    has_bands = 0 < sum(entry.replicates > 1 for entry in entries) <= MOST_BANDS
    return "Bands are 95% intervals across the swept seeds." * has_bands


def spending_plots(
    entries: Sequence[Entry], note: str = "", target: float | None = None
) -> Iterator[Plot]:
    silent = any(not entry.value("total_bytes") > 0 for entry in entries)
    note = sentences(
        entries[0].headline.is_rough
        and "The error is a moving mean over a tenth of the iterations.",
        not entries[0].headline.is_rough and band_caption(entries),
        silent and "What sends no messages has no curve.",
        note,
    )
    model = "the energy to send and receive, by the first-order radio model."
    if any(entry.is_timed for entry in entries):
        model = "all the energy that the nodes draw."
    for spent, key, caption in (
        ("bytes", "total_bytes", "the bytes sent, with headers, resends and acknowledgements."),
        ("energy", "energy_j", model),
    ):
        if any(entry.value(key) > 0 for entry in entries):
            draw = partial(plots_costs.error_against, spent, entries, target)
            yield Plot(
                f"error-{spent}",
                draw,
                sentences(f"The {entries[0].headline.noun} against {caption}", note),
            )


def pareto_plot(groups: dict[str, list[Entry]], note: str = "") -> Iterator[Plot]:
    entries = [entry for group in groups.values() for entry in group]
    if len(entries) > 1 and pareto_front(entries) and any(e.facts["total_bytes"] for e in entries):
        caption = (
            f"Final {entries[0].headline.noun} against bytes, with 95% intervals where there are "
            "any. The line is the Pareto front: the best that so many bytes buy."
        )
        yield Plot("pareto", partial(plots_costs.pareto, groups), sentences(caption, note))


def worth_drawing(entries: list[Entry], most: int = MOST_CURVES) -> tuple[list[Entry], str]:
    """The entries if they are few, else some along the Pareto front, and a note that says so."""
    if len(entries) <= most:
        return entries, ""
    front = pareto_front(entries)
    if not front:
        return entries[:most], f"These are the first {most} of {len(entries):,} curves."
    if len(front) > most:
        front = [front[at * (len(front) - 1) // (most - 1)] for at in range(most)]
    return front, f"Of {len(entries):,} curves, {len(front)} from the Pareto front are drawn."


def size_facts(summary: dict[str, Any]) -> list[str]:
    nouns = {"nodes": "node", "links": "directed link", "iterations": "iteration", "runs": "run"}
    return [counted(summary[key], noun) for key, noun in nouns.items() if key in summary]


def emulator_section(summary: dict[str, Any]) -> Iterator[Block]:
    runtime = summary["runtime"]
    hosts = "inline, without actors"
    if runtime["actors"]:
        machines = counted(runtime["machines"], "machine")
        hosts = f"on {counted(runtime['actors'], 'actor')} and {machines}"
    if runtime["processes"]:
        yield sentences(
            f"It ran {hosts}, and took {runtime['startup_s']:,.1f} s to start and "
            f"{runtime['iterate_s']:,.1f} s to iterate.",
            runtime["actors"]
            and f"Processes that hosted a node: {runtime['processes']:,}. They exchanged "
            f"{size(runtime['wire_bytes'])} of frames, which carry all runs and algorithms at "
            "once. These wire bytes are the emulator's own, and are in no other figure here.",
        )
    yield f"The digest, which is the same on any placement: {summary['digest']}"
    if runtime["machines"] > 1 and "placement" in runtime:
        yield Table(
            [
                {
                    "Machine": machine["machine"],
                    "Actors": amount(machine["actors"]),
                    "Nodes": amount(machine["nodes"]),
                }
                for machine in runtime["placement"]
            ],
            f"The placement at the end. {amount(runtime['links_between_machines'])} of the "
            f"{amount(summary['links'])} links cross machines, with "
            f"{size(runtime['bytes_between_machines_per_iteration'])} of frames an iteration.",
            text=("Machine",),
        )
    yield Table(
        [
            {
                "Unplanned failure": recovery["cause"],
                "After iteration": amount(recovery["after"]),
                "Went on from": amount(recovery["back_to"]),
            }
            for recovery in runtime["recoveries"]
        ],
        "Failures of the emulator itself, not injected faults. Each time the run went on from a "
        "checkpoint, which changes no result.",
        text=("Unplanned failure",),
    )


def scenario_section(result: Result) -> Iterator[Block]:
    if text := scenario_text(result):
        yield Listing(text if len(text) < 20_000 else f"{text[:20_000]}\n… (see scenario.toml)")
