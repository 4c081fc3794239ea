"""The report of a sweep."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from graphlms.analysis.report import parts, plots_sweep, plots_time, seconds
from graphlms.analysis.report.page import Block, Page, Plot, Row, Table
from graphlms.analysis.report.plots_sweep import MOST_LINES, MOST_PANELS, Grid
from graphlms.analysis.results.differences import Difference, differences_in
from graphlms.analysis.results.entries import (
    Entry,
    assigned,
    entries_of,
    pareto_front,
    settings_in,
    spelled,
)
from graphlms.analysis.results.in_short import in_short, leads_with_costs, of_final_errors
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.sweeps import divergences
from graphlms.analysis.results.wording import sentences
from graphlms.readers.labels import counted

_MOST_KEYS = 3


def sweep_page(result: Result) -> Page:
    summary, entries = result.summary, entries_of(result)
    cells = summary["cells"]
    runs = [cell["summary"] for cell in cells if cell["status"] == "done"]
    facts = [f"A sweep of {counted(len(cells), 'cell')} over {', '.join(summary['sweep'])}"]
    if failed := sum(bool(divergences(cell)) for cell in cells):
        facts.append(f"{failed:,} diverged")
    sizes = zip(*map(parts.size_facts, runs), strict=True)
    facts += [values[0] for values in sizes if len(set(values)) == 1]
    page = Page(summary["name"], summary["description"], facts)
    if entries:
        page.add("In short", in_short(result))
        first = "Result" if leads_with_costs(entries) else "What accuracy costs"
        page.add("Result", ())
        page.add(first, parts.target_table(entries, _setting))
        page.add("Result", _over_keys(result, entries))
        page.add("Result", parts.differences_table([*differences_in(entries)], _against, _setting))
        page.add("Time", _time(entries))
        page.add("What accuracy costs", _costs(entries))
        page.add("All cells", _all_cells(entries))
    page.add("Diverged cells", [_diverged(cells)])
    page.add("Input", list(dict.fromkeys(note for run in runs for note in run["notes"]))[:20])
    page.add("Emulator", parts.emulator_section(summary))
    page.add("Scenario", parts.scenario_section(result))
    return page


def _against(difference: Difference) -> str:
    key, against = difference.key, difference.against
    return assigned({key: against.values[key]}) if key in against.values else against.algorithm


def _over_keys(result: Result, entries: list[Entry]) -> Iterator[Block]:
    keys, settings = list(entries[0].values), settings_in(result)
    if not keys:  # only seeds were swept
        rows = [{"Algorithm": entry.label} | parts.scores(entry) for entry in entries]
        yield Table(rows, parts.scores_caption(entries))
        return
    grids = [Grid.along(key, settings, entries) for key in keys]
    grids.sort(key=lambda grid: -len(grid.values))
    varied = [grid for grid in grids if len(grid.values) > 1] or grids[:1]
    first = varied[0]
    most = MOST_LINES if len(first.rows) == 1 else MOST_PANELS
    notes = sentences(
        entries[0].replicates > 1
        and f"Each point is a mean over {entries[0].replicates:,} swept seeds.",
        of_final_errors(entries),
        first.diverged().any() and "A cross marks where an algorithm diverged.",
        len(first.algorithms) > most and f"Only the first {most} algorithms are drawn.",
    )
    noun = entries[0].headline.noun
    for grid in varied[:_MOST_KEYS]:
        caption = sentences(
            f"Final {noun} over {grid.key}, with 95% intervals where there are any.",
            len(grid.rows) > MOST_LINES
            and f"Of {len(grid.rows):,} settings of the other keys, {MOST_LINES} are drawn.",
            notes,
        )
        name = f"sweep-{result.summary['sweep'].index(grid.key)}"
        yield Plot(name, partial(plots_sweep.curves_over_key, grid), caption)
    if len(varied) > 1:
        caption = sentences(
            f"Final {noun} in every setting. Darker is better.",
            any(entry.is_unsettled for entry in entries)
            and "A star marks one that has not settled.",
            notes,
        )
        yield Plot("heat-map", partial(plots_sweep.heat_maps, first), caption)


def _drawn(entries: list[Entry]) -> tuple[list[Entry], str]:
    """The curves for one figure, and what its caption must say of them."""
    drawn, note = parts.worth_drawing(entries)
    if len(entries[0].values) > 1:  # several keys would not fit into a legend
        values = [", ".join(map(spelled, entry.values.values())) for entry in drawn]
        labels = [f"{entry.algorithm}: {own}" for entry, own in zip(drawn, values, strict=True)]
        drawn = [replace(entry, label=label) for entry, label in zip(drawn, labels, strict=True)]
        note = sentences(f"The legend gives {', '.join(entries[0].values)}.", note)
    return parts.told_apart(drawn, [entry.cell for entry in drawn]), note


def _time(entries: list[Entry]) -> Iterator[Block]:
    drawn, note = _drawn(entries)
    yield from seconds.error_plot(drawn, note)
    yield from seconds.living_plot(drawn, note)


def _costs(entries: list[Entry]) -> Iterator[Block]:
    keys = list(entries[0].values)
    yield Table(
        [_setting(entry) | parts.scores(entry) for entry in pareto_front(entries)],
        "No other setting or algorithm has both fewer bytes and a better result than one of these.",
        text=("Algorithm", *keys),
        title="The Pareto front",
    )
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.algorithm, []).append(entry)
    drawn, note = _drawn(entries)
    yield from parts.pareto_plot(
        groups, f"Numbers are those of the column {_number_head(entries[0])}."
    )
    yield from parts.spending_plots(drawn, note)
    yield curves_plot(drawn, note)


def curves_plot(drawn: list[Entry], note: str) -> Plot:
    """The error of several cells or runs, against their iterations."""
    caption = sentences(
        f"{drawn[0].headline.subject} as the network learns, in means over stretches.",
        seconds.of_iterations(drawn),
        parts.band_caption(drawn),
        note,
    )
    return Plot("error", partial(plots_time.error_curves, drawn), caption)


def _diverged(cells: list[dict[str, Any]]) -> Table:
    return Table(
        [
            {"Cell": str(number)} | _spelled(cell["values"]) | {"What happened": problem}
            for number, cell in enumerate(cells)
            for problem in divergences(cell).values()
        ],
        "An algorithm that diverges has no numbers in that cell, and no mean over the seeds.",
        text=("What happened", *cells[0]["values"]),
    )


def _all_cells(entries: list[Entry]) -> Iterator[Block]:
    text = ("Algorithm", *entries[0].values)
    tables = "means.csv, and each seed's in sweep.csv" if entries[0].replicates > 1 else "sweep.csv"
    yield Table(
        [_setting(entry) | parts.scores(entry) for entry in entries],
        f"{parts.scores_caption(entries)} Every number is in {tables}.",
        text,
    )
    yield parts.worst_runs(entries, _setting)


def _setting(entry: Entry) -> Row:
    number = {_number_head(entry): str(entry.cell)}
    return number | _spelled(entry.values) | {"Algorithm": entry.algorithm}


def _number_head(entry: Entry) -> str:
    return "First cell" if entry.replicates > 1 else "Cell"


def _spelled(values: dict[str, Any]) -> Row:
    return {key: spelled(value) for key, value in values.items()}
