"""What the reports of a run, a sweep and a comparison have in common."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from graphlms.analysis.report import plots_costs
from graphlms.analysis.report.drawing import MOST_BANDS
from graphlms.analysis.report.page import Block, Listing, Plot, Row, Table
from graphlms.analysis.results.differences import Difference
from graphlms.analysis.results.entries import Entry, pareto_front, scenario_text
from graphlms.analysis.results.in_short import unmet
from graphlms.analysis.results.older import leaves_out_the_dead
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.units import (
    amount,
    duration,
    energy,
    first_death,
    number,
    out_of,
    percent,
    size,
    span,
    unreached,
)
from graphlms.analysis.results.wording import interval_text, replay, sentences, target_phrase
from graphlms.readers.labels import counted

MOST_CURVES = 20
ITERATION = {"wait": "round", "free": "slot"}
"""What an iteration is called under each clock."""


def scores(entry: Entry) -> Row:
    facts, (low, high) = entry.facts, entry.interval
    baseline, alone = entry.value("baseline_mse"), facts.get("alone_mse")
    by_run, dead = facts["by_run"] if entry.is_uneven else {}, facts.get("dead_nodes")
    return {
        entry.headline.title: entry.headline.text(entry.error),
        "Survivors alone": entry.headline.text(entry.survivors),
        "Median run": entry.headline.text(by_run.get("median")),
        "Worst run": entry.headline.text(by_run.get("worst")),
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
        "Bytes in all": size(facts["total_bytes"]),
        "Energy in all": energy(facts["energy_j"]),
        "First death": first_death(facts, entry.summary),
        "Dead nodes": out_of(dead, entry.summary["nodes"]) if dead else "–",
    }


def scores_caption(entries: Sequence[Entry]) -> str:
    def any_has(key: str) -> bool:
        return any(entry.facts.get(key) is not None for entry in entries)

    if entries[0].summary["baseline"]:
        baselines = " or ".join(dict.fromkeys(entry.summary["baseline"] for entry in entries))
        scoring = f"The baseline is {baselines}; a ratio below 1 beats it."
    elif entries[0].summary.get("scores_mean"):
        scoring = (
            "It is that of the mean of the honest nodes' last estimates, averaged over the "
            "runs. No node holds that mean, and the nodes' own may do worse."
        )
    else:
        scored = "the last tenth of the iterations"
        if any("partial" in entry.summary for entry in entries):
            scored += " (in partial results, over as many as they state)"
        scoring = f"It is averaged over {scored}, the runs and the honest nodes."
    last = "the baseline's error" if entries[0].headline.is_rough else "the estimate it held last"
    energy_notes = filter(None, (entry.facts.get("energy_note") for entry in entries))
    return sentences(
        entries[0].headline.meaning or f"The headline measure is {entries[0].headline.noun}.",
        scoring,
        unmet(entries),
        any_has("seconds") and "After is the network's own time at the end of the run.",
        any_has("living_nodes")
        and "The first death is when a battery first runs out, averaged over the runs in which "
        "one does.",
        any(entry.facts.get("dead_nodes") for entry in entries)
        and f"A dead node counts with {last}; the survivors' figure leaves it out.",
        any(leaves_out_the_dead(entry.summary, entry.algorithm) for entry in entries)
        and "An earlier version left the dead nodes out.",
        any(entry.is_uneven for entry in entries)
        and "The median and the worst run are given where the mean would hide them.",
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
        "Bytes and energy are those of the whole network in one whole run, however far it got.",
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


Naming = Callable[[Entry], Row]
"""Gives the columns that say whose row it is."""


def by_label(entry: Entry) -> Row:
    return {"Algorithm": entry.label}


def target_table(entries: Sequence[Entry], naming: Naming = by_label) -> Iterator[Block]:
    aiming = {e.summary["target"]: e for e in entries if e.summary["target"] is not None}
    if not aiming:
        if note := entries[0].summary.get("target_note"):
            yield f"There is no target to count the costs up to: {note}."
        return
    headline, rows = entries[0].headline, []
    for entry in entries:
        own = headline.text(entry.summary["target"] if len(aiming) > 1 else None, with_unit=True)
        rows.append(naming(entry) | {"Target": own} | _to_target(entry))
    goal = "the target" if len(aiming) > 1 else target_phrase(*aiming.values())
    title = f"To reach {goal} and stay there"
    yield Table(rows, _target_caption(entries), tuple(naming(entries[0])), title)


def _to_target(entry: Entry) -> Row:
    reached, first = entry.facts["to_target"], "Time" if entry.is_timed else "Iterations"
    if reached is None:
        is_unknown = leaves_out_the_dead(entry.summary, entry.algorithm)
        return {first: "unknown" if is_unknown else unreached(entry.facts, entry.summary)}
    noun = ITERATION.get(entry.facts.get("clock", ""))
    return {
        "Time": duration(reached.get("seconds")),
        "Iterations": counted(round(reached["iterations"]), noun)
        if noun
        else amount(reached["iterations"]),
        "Bytes": size(reached["total_bytes"]),
        "Energy": energy(reached["energy_j"]),
    }


def _target_caption(entries: Sequence[Entry]) -> str:
    headline = entries[0].headline
    curve = "moving mean over a tenth of the iterations" if headline.is_rough else "mean curve"
    default = ", or by default 3 dB above the best final MSD"
    if not (headline.is_error and headline.unit == "dB"):
        default = ", or by default 95% of the way to the best final value" * (not headline.is_rough)
    return sentences(
        f"What is spent until the {curve} meets the target for the rest of the run. The final "
        f"value must meet it too. The target is report.target{default}.",
        any(entry.replicates > 1 for entry in entries)
        and "Costs are means over the seeds, if all reach it.",
        any(e.cell is not None and e.source and "targets" not in e.source.tables for e in entries)
        and "For a sweep that an earlier version stored, they are known to a hundredth of the run.",
    )


def differences_table(
    differences: Sequence[Difference],
    against: Callable[[Difference], str],
    naming: Naming = by_label,
) -> Iterator[Table]:
    if not differences:
        return
    rows, headline = [], differences[0].entry.headline
    for difference in differences:
        pairs, worse, _ = difference.pairs
        rows.append(
            naming(difference.entry)
            | {"Against": against(difference), "Difference": difference.text(difference.value)}
            | {"95% interval": interval_text(difference)}
            | {"Worse in": f"{worse:,} of {pairs:,}" if pairs > 1 else "–"}
        )
    yield Table(
        rows,
        f"Differences in the final {headline.noun}. Runs with the same number are paired, or "
        "cells with the same swept seed. As they share their random numbers, that can show a "
        "difference where the two intervals overlap. The last column counts the pairs that "
        "came out worse."
        if any(row["Worse in"] != "–" for row in rows)
        else f"Differences in the final {headline.noun}. An interval needs pairs of runs.",
        (*naming(differences[0].entry), "Against"),
        "Paired differences",
    )


def worst_runs(entries: Sequence[Entry], naming: Naming = by_label) -> Table:
    uneven = [entry for entry in entries if entry.is_uneven]
    return Table(
        [naming(e) | {"To repeat it": replay(e, Path())} for e in uneven[:MOST_CURVES]],
        sentences(
            "Each command is for the results folder, and repeats the worst run alone.",
            len(uneven) > MOST_CURVES and f"These are the first {MOST_CURVES} of {len(uneven):,}.",
        ),
        (*naming(entries[0]), "To repeat it"),
        "The worst runs",
    )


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
            (shares_runs := runtime.get("shared_out") == "runs")
            and "Each actor took all nodes through some of the runs.",
            runtime["actors"]
            and not shares_runs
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
