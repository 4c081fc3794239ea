"""What a scenario's own choices did, in words: its swept keys, faults, radios and trust rules."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from graphlms.analysis.results.differences import Difference, along, ranked
from graphlms.analysis.results.entries import Entry, assigned, scenario_tables, spelled
from graphlms.analysis.results.impact import MOST_TWINS
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.units import amount, escapes, percent
from graphlms.analysis.results.wording import (
    MOST_NAMED,
    each,
    finals,
    listed,
    named,
    rising,
    sentences,
    signed,
)
from graphlms.readers.labels import counted

FIXED_TRUST = ("oracle", "everyone", "nobody")
_MOST_DIFFERENCES, _MOST_LETTERS = 6, 110
_MOST_KEYS = _MOST_FAULTS = 3
_LEAST_DB = 0.05


def of_swept_keys(entries: Sequence[Entry]) -> Iterator[str]:
    keys = [found for key in entries[0].values if (found := along(key, entries))]
    keys.sort(key=lambda found: -max(abs(difference.value) for difference in found))
    has_names = len({entry.algorithm for entry in entries}) > 1
    for found in keys[:_MOST_KEYS]:
        key = found[0].key
        first = assigned({key: found[0].against.values[key]})
        value, *others = dict.fromkeys(spelled(each.entry.values[key]) for each in found)
        if others:
            yield changes(f"Against {first}", found)
        else:
            rest = [replace(each, entry=_without([key], each.entry, has_names)) for each in found]
            yield changes(f"From {first} to {value}", rest)
    yield _radios(entries)


def _without(keys: Sequence[str], entry: Entry, has_names: bool) -> Entry:
    """The entry, labelled by whatever else than those keys sets it apart."""
    values = {key: value for key, value in entry.values.items() if key not in keys}
    label = ": ".join(filter(None, [entry.algorithm * (has_names or not values), assigned(values)]))
    return replace(entry, label=label)


def changes(opening: str, found: Sequence[Difference]) -> str:
    """Each paired difference, or of many their tally and the greatest."""
    subject = f"{opening}, the final {found[0].entry.headline.noun}"
    unclear = [difference for difference in found if difference.is_unclear]

    def told(difference: Difference, is_first: bool = True) -> str:
        return f"{signed(difference, is_explained=is_first)} with {named([difference.entry])}"

    if _are_few(found):
        texts = [told(difference, difference is found[0]) for difference in found]
        return sentences(
            f"{subject} changes by {listed(texts, len(texts))}.",
            unclear and _by_chance(unclear, len(found)),
        )
    most = max(found, key=lambda difference: (not difference.is_unclear, abs(difference.value)))
    if len(unclear) == len(found):
        return (
            f"{subject} changes by no more than chance could explain, in {len(found):,} "
            f"comparisons, and at most by {most.text(abs(most.value)).lstrip('+')}."
        )
    harms = [difference.harm for difference in found if not difference.is_unclear]
    tally = {
        "worse": sum(harm > 0 for harm in harms),
        "better": sum(harm < 0 for harm in harms),
        "the same": harms.count(0),
        "not clearly different": len(unclear),
    }
    counts = listed([f"{how} in {count:,}" for how, count in tally.items() if count], len(tally))
    return sentences(
        f"{subject} is {counts} of {len(found):,} comparisons.",
        most.value and f"The greatest {'clear ' * bool(unclear)}change is {told(most)}.",
    )


def _are_few(found: Sequence[Difference]) -> bool:
    """Whether a sentence can hold them all."""
    letters = sum(len(difference.entry.label) for difference in found)
    return len(found) <= 2 or (len(found) <= _MOST_DIFFERENCES and letters <= _MOST_LETTERS)


def _by_chance(unclear: Sequence[Difference], among: int) -> str:
    if among > 1:
        return "Chance could explain those whose interval holds zero."
    pairs, worse, better = unclear[0].pairs
    if pairs not in (worse, better):
        return "Chance could explain that."
    units = "seeds" if unclear[0].entry.replicates > 1 else "runs"
    how = "worse" if worse else "better"
    return f"It is {how} in each of the {pairs:,} {units}, but they do not pin down by how much."


def at_the_worst(entries: Sequence[Entry]) -> str:
    """Where faults are swept: who does best against the fault that suits it least."""
    faults = [key for key in entries[0].values if key.startswith("fault")]
    has_names = len({entry.algorithm for entry in entries}) > 1
    rivals: dict[str, list[Entry]] = {}
    for entry in (entry for entry in entries if math.isfinite(entry.error)):
        rivals.setdefault(_without(faults, entry, has_names).label, []).append(entry)
    cases = len({spelled([entry.values[key] for key in faults]) for entry in entries})
    worst = ranked(
        [
            replace(max(own, key=lambda entry: entry.rank), label=label)
            for label, own in rivals.items()
            if len(own) == cases  # else it diverged in one
        ]
    )
    # Of two cases, the paired differences say as much.
    if cases < 3 or len(worst) < 2:
        return ""
    where, noun = listed(faults, MOST_NAMED), worst[0].headline.noun
    return f"At its worst over {where}, the final {noun} is {finals({e: e.error for e in worst})}."


def of_scenario(result: Result, entries: Sequence[Entry]) -> Iterator[str]:
    summary = result.summary
    yield sentences(_liars(entries), _faults(summary["faults"], entries), *escapes(summary))
    yield sentences(not summary["faults"] and _clusters(result, entries), _radios(entries))


def _radios(entries: Sequence[Entry]) -> str:
    notes = dict.fromkeys(filter(None, (entry.facts.get("time_note") for entry in entries)))
    shares = sorted(filter(None, (entry.facts.get("delivery") for entry in entries))) or [0]
    arrive = " to ".join(dict.fromkeys(map(percent, (shares[0], shares[-1]))))
    return sentences(
        any(entry.facts["messages"].get("collided") for entry in entries)
        and f"Frames collide, and {arrive} of the messages arrive.",
        *(f"Note that {note}." for note in list(notes)[:1]),
    )


def _liars(entries: Sequence[Entry]) -> str:
    if not (shares := rising({entry: entry.facts["dishonest_links"] for entry in entries})):
        return ""
    return f"The share of the liars' links that are trusted at the end is {each(shares, percent)}."


def _clusters(result: Result, entries: Sequence[Entry]) -> str:
    """How well the clusters were found, where an algorithm is not told them."""
    rules = {a.get("name"): a.get("trust") for a in scenario_tables(result).get("algorithm", [])}
    return sentences(
        *[
            f"At the end, {named([entry])} trusts {percent(entry.facts['false_links'])} of the "
            f"links across clusters, and misses {percent(entry.facts['missed_links'])} of those "
            "within."
            for entry in entries
            if rules.get(entry.algorithm) not in FIXED_TRUST
            and None not in (entry.facts["false_links"], entry.facts["missed_links"])
        ][:MOST_NAMED]
    )


def _faults(faults: list[dict[str, Any]], entries: Sequence[Entry]) -> str:
    if not faults:
        return ""
    key = "added_db" if entries[0].headline.is_error else "added"
    added = [
        rising({entry: fault["impact"].get(entry.algorithm, {}).get(key) for entry in entries})
        for fault in faults
    ]
    # With one twin for all, no gap is that of a single fault.
    measured = [at for at, own in enumerate(added) if own and len(faults) <= MOST_TWINS]
    told = sorted(sorted(measured, key=lambda at: -max(added[at].values()))[:_MOST_FAULTS])
    kinds = listed(list(dict.fromkeys(fault["kind"] for fault in faults)), 5)
    return sentences(
        len(told) < len(faults)
        and f"The scenario injects {counted(len(faults), 'fault')}: {kinds}.",
        *(_fault(at, faults[at], added[at], 6 if len(told) == 1 else 1) for at in told),
    )


def _fault(index: int, fault: dict[str, Any], added: dict[Entry, float], most: int) -> str:
    name, headline = f"Fault {index} ({fault['kind']})", next(iter(added)).headline
    if max(map(abs, added.values())) <= _LEAST_DB * headline.is_error:
        return f"{name} does no harm that could be measured."
    what = "changes the error" if headline.is_error else f"worsens {headline.noun}"
    gaps = each(added, (lambda gap: f"{gap:+z.1f} dB") if headline.is_error else headline.gap, most)
    waits = {entry: fault["impact"][entry.algorithm]["recovery_iterations"] for entry in added}
    if lasting := [entry for entry, wait in waits.items() if wait is None]:
        recovery = f"No recovery is seen{f' with {named(lasting)}' * (len(lasting) < len(waits))}."
    else:
        longest = max(waits.values())
        recovery = f"Recovery takes up to {amount(longest)} iterations." if longest else ""
    amounts = "amounts " * gaps.startswith("from ")
    return sentences(f"{name} {what}, on average, by {amounts}{gaps}.", recovery)
