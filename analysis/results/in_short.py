"""What results come to, in a few sentences, for the terminal and for the top of a report."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from graphlms.analysis.measures import diverged
from graphlms.analysis.results import effects
from graphlms.analysis.results.differences import behind_the_best, ranked
from graphlms.analysis.results.entries import Entry, assigned, entries_of
from graphlms.analysis.results.older import leaves_out_the_dead
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.shared_target import given_targets
from graphlms.analysis.results.sweeps import divergences
from graphlms.analysis.results.units import (
    amount,
    caveats,
    duration,
    energy,
    first_death,
    out_of,
    size,
)
from graphlms.analysis.results.wording import (
    MOST_NAMED,
    dead_at_the_end,
    each,
    finals,
    listed,
    named,
    replay,
    rising,
    sentences,
    signed,
    some,
    target_phrase,
    uneven,
)
from graphlms.readers.labels import counted

_ALIKE = 1.05
"""Runs whose lengths are within this factor took about as long."""
_MOST_UNMET = 8


def in_short(result: Result, folder: Path | None = None) -> list[str]:
    """The paragraphs of a run or a sweep. Commands name the `folder`, if it is given."""
    summary, entries = result.summary, entries_of(result)
    if not entries:
        return []
    if is_cut_unevenly(result):
        return [
            "The algorithms were interrupted at different iterations, so their final errors and "
            "their costs cannot be compared."
        ]
    if partial := _of_survivors_only(entries):
        return [partial]
    if "sweep" in summary:
        if entries[0].values and len({entry.algorithm for entry in entries}) == 1:
            entries = [replace(entry, label=assigned(entry.values)) for entry in entries]
        failed = sum(bool(divergences(cell)) for cell in summary["cells"])
        left_out = failed and f"That leaves out what diverged, in {counted(failed, 'cell')}."
        causes = effects.of_swept_keys(entries)
    else:
        names = listed([f"“{name}”" for name in diverged(summary)], MOST_NAMED)
        left_out = names and f"That leaves out {names}, which diverged."
        causes = effects.of_scenario(result, entries)
    paragraphs = outcome(entries, causes, folder)
    if robust := effects.at_the_worst(entries):
        paragraphs.insert(leads_with_costs(entries), robust)
    paragraphs[0] = sentences(paragraphs[0], left_out)
    return list(filter(None, paragraphs))


def is_cut_unevenly(result: Result) -> bool:
    done = result.summary.get("partial", {}).get("done")
    return isinstance(done, dict) and len(set(done.values()) - {0}) > 1


def outcome(
    entries: Sequence[Entry], causes: Iterable[str] = (), folder: Path | None = None
) -> list[str]:
    """The costs and the final values of any entries, and what their means leave unsaid."""
    if partial := _of_survivors_only(entries):
        return [partial]
    costs = _costs(entries)
    ranking = sentences(_ranking(entries), _own_models(entries), _baseline(entries))
    others = [ranking, _deaths(entries), *_uneven(entries, folder), *causes]
    return [*filter(None, [costs, *others] if leads_with_costs(entries) else [*others, costs])]


def _of_survivors_only(entries: Sequence[Entry]) -> str:
    if not (dying := [e for e in entries if leaves_out_the_dead(e.summary, e.algorithm)]):
        return ""
    return (
        f"Nodes died with {named(dying)}, and the earlier version that stored this left them out "
        "of its errors. That can favour a dying network, so run it again before you rank the "
        "algorithms or quote a cost."
    )


def leads_with_costs(entries: Sequence[Entry]) -> bool:
    """A default target only follows from the final errors. But with clocks, those are not the
    errors of one time."""
    sources = {id(entry.source): entry.source for entry in entries}.values()
    is_given = any(given_targets(source) for source in sources if source)
    has_target = any(entry.summary["target"] is not None for entry in entries)
    return has_target and (is_given or any(entry.is_timed for entry in entries))


def _costs(entries: Sequence[Entry]) -> str:
    """Costs at equal progress. Only without a target are they those of the whole run."""
    aiming = [entry for entry in entries if entry.summary["target"] is not None]
    if not aiming:
        totals = rising({entry: entry.facts["total_bytes"] for entry in entries})
        note = entries[0].summary.get("target_note")
        return sentences(
            note and f"There is no target to reach, as {note}.",
            any(totals.values()) and f"In the whole run, the network sends {each(totals, size)}.",
        )
    if len({entry.summary["target"] for entry in aiming}) > 1:
        return "The targets differ, so the costs of reaching them do not compare."
    target, missing = target_phrase(aiming[0]), [e for e in aiming if not e.facts["to_target"]]
    always = ", or not with every seed" * any(e.facts.get("reached_target") for e in missing)
    if len(missing) == len(aiming):
        return f"None reaches {target} and stays there{always}."

    def cost(key: str, show: Callable[[float], str]) -> str:
        known = rising({e: (e.facts["to_target"] or {}).get(key) for e in aiming})
        return each(known, show) + _times_as_much(known) if any(known.values()) else ""

    goal, sent = f"To reach {target} and stay there", cost("total_bytes", size)
    if times := cost("seconds", duration):
        joules = cost("energy_j", energy)
        spent = [f"{goal} takes {times}.", joules and f"The energy until then is {joules}."]
    elif sent:
        spent = [f"{goal}, the network sends {sent}."]
    else:
        spent = [f"{goal} takes {cost('iterations', lambda n: f'{amount(n)} iterations')}."]
    at_once = [entry for entry in entries if entry.summary["target"] is None]
    return sentences(
        *spent,
        missing and f"That target is not reached {some(missing, entries)}{always}.",
        at_once and f"It is met from the start {some(at_once, entries)}.",
    )


def _times_as_much(costs: dict[Entry, float]) -> str:
    least, most = min(costs.values()), max(costs.values())
    if len(costs) != 2 or not least or most < 1.01 * least:
        return ""
    factor = most / least
    return f" ({factor - 1:.0%} more)" if factor < 2 else f" ({factor:,.1f} times as much)"


def _ranking(entries: Sequence[Entry]) -> str:
    """The final values, and whether chance could explain their order."""
    if not (order := ranked(entries)):
        return "There is no final error to give."
    best, headline = order[0], order[0].headline
    gaps = [gap for gap in behind_the_best(order) if gap.value]
    unclear, paired = [gap.entry for gap in gaps if gap.is_unclear], ""
    if unclear:
        paired = f"Chance could explain the gap to the best {some(unclear, order)}."
    elif gaps and not math.isnan(gaps[0].interval[0]) and not best.values:
        paired = (
            f"Run for run, {named([gaps[0].entry])} differs from the best by "
            f"{signed(gaps[0], is_explained=True)}."
        )
    is_unpaired = any(math.isnan(gap.margin) for gap in gaps) and not best.summary["baseline"]
    is_single = all(entry.summary["runs"] == 1 == entry.replicates for entry in order)
    why = "That is from a single run" if is_single else "Not all have runs that can be paired"
    moving = [entry for entry in order if entry.is_unsettled]
    return sentences(
        f"The final {headline.noun} is {finals({entry: entry.error for entry in order})}.",
        paired,
        is_unpaired and f"{why}, so chance may play a part.",
        of_final_errors(order),
        moving and f"The error is still moving {some(moving, order)}.",
        _assumptions(order),
    )


def _assumptions(entries: Sequence[Entry]) -> str:
    if len(unmet_by := [entry for entry in entries if entry.facts.get("unmet")]) < 2:
        return unmet(unmet_by)
    return f"The algorithm's assumptions are not met {some(unmet_by, entries)}."


def unmet(entries: Sequence[Entry]) -> str:
    """The assumptions that were not met, as far as there is room for them."""
    lines = [line for entry in entries for line in caveats(entry.label, entry.facts)]
    more = len(lines) - _MOST_UNMET
    return sentences(*lines[:_MOST_UNMET], more > 0 and f"summary.json has {more:,} more such.")


def of_final_errors(entries: Sequence[Entry]) -> str:
    """The same number of iterations need not be the same time."""
    lengths = [entry.value("seconds") for entry in entries if entry.is_timed]
    if not lengths or max(lengths) <= _ALIKE * min(lengths):
        return ""
    return (
        f"The runs last from {duration(min(lengths))} to {duration(max(lengths))}, so their final "
        "errors are not those of one time."
    )


def _own_models(entries: Sequence[Entry]) -> str:
    headline = entries[0].headline
    own = [entry.facts.get(f"node_{headline.name}") for entry in entries]
    if not (known := sorted(value for value in own if value is not None)):
        return ""
    values = " to ".join(dict.fromkeys(map(headline.text, (known[0], known[-1]))))
    return f"These figures are of the mean model; the nodes' own models have {values}."


def _baseline(entries: Sequence[Entry]) -> str:
    known = [e for e in entries if math.isfinite(e.error + e.value("baseline_mse"))]
    if len({entry.summary["baseline"] for entry in known}) != 1:
        return ""
    better = [entry for entry in known if entry.error < entry.value("baseline_mse") * (1 - 1e-9)]
    baseline = f"The baseline, {known[0].summary['baseline']},"
    return f"{baseline} is beaten by {named(better)}." if better else f"{baseline} is not beaten."


def _deaths(entries: Sequence[Entry]) -> str:
    headline, batteries = entries[0].headline, ""
    if firsts := rising({entry: entry.facts.get("first_death_s") for entry in entries}):
        texts = {entry: first_death(entry.facts, entry.summary) for entry in firsts}
        batteries = f"The first battery runs out after {each(texts, str)}."
    elif any(entry.facts.get("runs_with_a_death") == 0 for entry in entries):
        batteries = "No battery runs out."
    if not (dead := rising({entry: entry.facts.get("dead_nodes") or None for entry in entries})):
        return batteries
    counts = {entry: out_of(count, entry.summary["nodes"]) for entry, count in dead.items()}
    left = {e: e.survivors for e in ranked(list(dead)) if not math.isnan(e.survivors)}
    rule = "the baseline's error" if headline.is_rough else "the estimate that it held last"
    if len(dead) == len(entries) and len(set(counts.values())) == 1:
        how_many = dead_at_the_end(entries[0].facts, entries[0].summary)
    else:
        how_many = f"The dead nodes at the end are {each(counts, str)}."
    return sentences(
        batteries,
        how_many,
        f"A dead node still counts, with {rule}.",
        left and f"The survivors alone have {finals(left)}.",
    )


def _uneven(entries: Sequence[Entry], folder: Path | None) -> Iterator[str]:
    """The best is named first, since it is the one that a reader would pick."""
    if not (found := [entry for entry in ranked(entries) if entry.is_uneven]):
        return
    first, *others = found
    yield sentences(
        f"With {named([first])}, the runs differ much: "
        f"{uneven(first.headline, first.facts['by_run'])}.",
        others and f"They also do {some(others, entries)}.",
        f"To repeat that worst run{', in its results folder' * (folder is None)}:",
        replay(first, folder or Path()),
    )
