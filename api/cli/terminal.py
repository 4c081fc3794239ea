"""What the command line shows: bars and tables on a terminal, plain lines in a pipe."""

import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from rich import box, progress
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from graphlms.agents.measure import Measure
from graphlms.analysis.measures import diverged, headline_of, survivors_key
from graphlms.analysis.results.units import (
    UNSETTLED,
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
    times,
    times_fired,
    unreached,
)
from graphlms.network.runtime.progress import Outlook, Progress
from graphlms.readers.labels import counted

if TYPE_CHECKING:
    from graphlms.analysis.results.entries import Entry
    from graphlms.analysis.results.result import Result

_QUIET_SECONDS = 5
_MOST_ROWS = 60
_MOST_STANDINGS = 12
Row = dict[str, str]


def console() -> Console:
    """Users' text is never markup, and a pipe gets lines unbroken."""
    width = None if Console().is_terminal else 200
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True, width=width)


class _Bars(progress.Progress):
    outlook = Outlook([], "")

    def get_renderables(self) -> Iterator[RenderableType]:
        yield from super().get_renderables()
        standings, time_left, cell, subject = self.outlook
        table = Table.grid("", Column(justify="right"), "", padding=(0, 2))
        for standing in standings[:_MOST_STANDINGS]:
            table.add_row(*map(Text, standing))
        more = len(standings) - _MOST_STANDINGS
        if standings:
            yield Text(f"{subject} so far{f', with {cell}' * bool(cell)}:")
            yield Padding.indent(table, 2)
        yield from map(Text, filter(None, [f"  and {more} more" * (more > 0), time_left]))


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._console = console()
        self._bars = _Bars(
            progress.TextColumn("{task.description:<20}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=self._console,
            refresh_per_second=2,
        )
        self._tasks: dict[str, progress.TaskID] = {}
        self._notes: set[str] = set()
        self._printed, self._printed_at = ("", 0), 0.0
        self._outlook_at = time.monotonic() + _QUIET_SECONDS

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *failure: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def update(self, task: str, done: int, total: int) -> None:
        is_new = task not in self._tasks
        if is_new:
            self._tasks[task] = self._bars.add_task(task)
        elif done == 0:
            self._bars.reset(self._tasks[task])
        self._bars.update(self._tasks[task], completed=done, total=total)
        # Each cell of a study ends its tasks anew, which says nothing of how far the study is.
        is_news = done < total and (task, done) != self._printed
        is_due = is_new or (is_news and time.monotonic() > self._printed_at + _QUIET_SECONDS)
        if is_due and not self._console.is_terminal:
            self._console.print(f"{task}: {done:,} of {total:,}" if total > 1 else task)
            self._printed, self._printed_at = (task, done), time.monotonic()

    def show(self, outlook: Outlook) -> None:
        self._bars.outlook = outlook
        is_due = outlook.time_left and time.monotonic() > self._outlook_at
        if is_due and not self._console.is_terminal:
            errors = "; ".join("{} {}, {}".format(*standing) for standing in outlook.standings)
            cell = f", with {outlook.cell}" * bool(outlook.cell)
            self._console.print(f"{outlook.time_left}. {outlook.subject} so far{cell}: {errors}")
            self._outlook_at = time.monotonic() + _QUIET_SECONDS

    def note(self, line: str) -> None:
        if line not in self._notes:
            self._notes.add(line)
            self._console.print(line)

    def suggest_actors(self, reason: str, actors: int) -> None:
        self.note(f"{reason}: {shlex.join(['graphlms', *sys.argv[1:]])} --actors {actors}")


def print_table(heads: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    screen = console()
    table = Table(box=box.SIMPLE_HEAD if screen.is_terminal else None, pad_edge=False)
    for position, head in enumerate(heads):
        table.add_column(Text(head), justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    screen.print(table, soft_wrap=False)


def print_result(result: "Result") -> None:
    summary, screen = result.summary, console()
    screen.print()
    if "search" in summary:
        _print_finds(result)
    else:
        _print_outcome(result)
    runtime = summary["runtime"]
    hosts = counted(runtime["actors"], "actor") if runtime["actors"] else "Inline"
    machines = f" on {runtime['machines']} machines" if runtime["machines"] > 1 else ""
    screen.print(
        f"{hosts}{machines}: {runtime['startup_s']:.1f} s to start, "
        f"{runtime['iterate_s']:.1f} s to iterate. Digest {summary['digest'][:16]}."
    )
    if recoveries := len(runtime["recoveries"]):
        screen.print(f"Unplanned deaths that were recovered from: {recoveries}.")
    assert result.folder
    page = result.folder / "report.html"
    screen.print(f"Report: {page}" if page.exists() else f"Results: {result.folder}")


def _print_outcome(result: "Result") -> None:
    """Costs at equal progress come first, where they are asked for."""
    from graphlms.analysis.results.entries import entries_of  # pandas is slow to load
    from graphlms.analysis.results.in_short import in_short, leads_with_costs

    entries, screen = entries_of(result), console()
    if leads_with_costs(entries):
        target, *others = {entry.summary["target"] for entry in entries} - {None}
        goal = "each target" if others else entries[0].headline.text(target, with_unit=True)
        screen.print(f"To reach {goal} and stay there:")
        _print_entries(entries, _to_target)
        screen.print("\nAt the end:")
    (_print_settings if "sweep" in result.summary else _print_run)(result)
    if timed := [entry for entry in entries if entry.is_timed]:
        screen.print("\nThe whole run, in the network's own time:")
        _print_entries(timed, _times)
    screen.print("\nIn short:")
    for paragraph in in_short(result, result.folder):
        screen.print(paragraph)
    screen.print()


def _print_entries(entries: "list[Entry]", columns: "Callable[[Entry], Row]") -> None:
    from graphlms.analysis.results.entries import spelled

    print_known(
        [
            {key: spelled(value) for key, value in entry.values.items()}
            | {"algorithm": entry.algorithm}
            | columns(entry)
            for entry in entries[:_MOST_ROWS]
        ]
    )


def _print_run(result: "Result") -> None:
    summary, screen = result.summary, console()
    rows = [
        {"algorithm": name} | _shown(facts, headline_of(summary))
        for name, facts in summary["algorithms"].items()
    ]
    print_known(rows)
    _explain(summary["algorithms"])
    for problem in diverged(summary).values():
        screen.print(f"No numbers: {problem}")
    if summary["baseline"]:
        screen.print("Alone: the MSE of the same model with no messages at all.")
        screen.print(f"Baseline: that of {summary['baseline']}. Ratio: MSE ÷ baseline.")
    for line in _firings(summary):
        screen.print(line)


def _print_finds(search: "Result") -> None:
    screen = console()
    for name, find in search.summary["algorithms"].items():
        screen.print(find["sentence"])
        for line in caveats(name, find):
            screen.print(f"  ! {line}")
        if find["scenario"]:
            path = f"{search.folder}/{find['scenario']}"
            screen.print(f"  To see it again: {shlex.join(['graphlms', 'run', path])}")
    if len(refused := search.trials[search.trials["status"] == "refused"]):
        screen.print(f"Trials that were refused: {len(refused):,}; {refused['problem'].iloc[0]}")


def _firings(summary: dict[str, Any]) -> Iterator[str]:
    clocks = [facts["clock"] for facts in summary["algorithms"].values() if "clock" in facts]
    for index, fault in enumerate(summary["faults"]):
        yield f"Fault {index} ({fault['kind']}) fired {times(times_fired([fault]))} a run."
    if summary["faults"] and "free" in clocks:
        yield "Faults fire by the slot, also where nothing is sent, so that counts no messages."


def _print_settings(sweep: "Result") -> None:
    from graphlms.analysis.results.entries import assigned, settings_in, spelled

    settings, screen = settings_in(sweep), console()
    rows, shown = [], {}
    headline, is_mean = headline_of(sweep.summary), "means" in sweep.tables
    for setting in settings:
        values = {key: spelled(value) for key, value in setting.values.items()}
        if not setting.is_done:
            rows.append(values | {"algorithm": "", headline.title: "diverged"})
            continue
        for name, facts in setting.summary["algorithms"].items():
            low, high = facts.get("interval", (None, None))
            rows.append(
                values
                | {"algorithm": name}
                | _final(facts, headline)
                | {"95% interval": span(low, high, headline)}
                | {"payload": size(facts.get("payload_bytes"))}
            )
            shown[f"{name}: {assigned(setting.values)}" if values else name] = facts
    print_known(rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        table = "means.csv" if is_mean else "sweep.csv"
        screen.print(f"... and {len(rows) - _MOST_ROWS:,} more rows in {table}.")
    _explain(shown)
    if is_mean:
        screen.print(
            f"Each row is a mean over {len(settings[0].cells):,} seeds; see sweep.csv for each."
        )


def print_known(rows: list[dict[str, Any]]) -> None:
    """Print a table without the columns in which nothing is known."""
    heads = [head for head in max(rows, key=len) if any(row.get(head, "–") != "–" for row in rows)]
    print_table(heads, ([row.get(head, "–") for head in heads] for row in rows))


def _to_target(entry: "Entry") -> Row:
    reached = entry.facts["to_target"] or {}
    missed = "–" if reached else unreached(entry.facts, entry.summary)
    return {
        "time": duration(reached.get("seconds")) if reached or not entry.is_timed else missed,
        "iterations": amount(reached.get("iterations")) if reached or entry.is_timed else missed,
        "bytes": size(reached.get("total_bytes")),
        "energy": energy(reached.get("energy_j")),
    }


def _times(entry: "Entry") -> Row:
    facts = entry.facts
    return {
        "lasts": duration(facts["seconds"]),
        "energy in all": energy(facts["energy_j"]),
        "first death": first_death(facts, entry.summary),
        "living nodes": living(facts, entry.summary),
        "delivery": percent(facts["delivery"]) if (facts.get("delivery") or 1) < 1 else "–",
        "overflowed": amount(facts["messages"]["overflowed"] or None),
    }


def _final(facts: dict[str, Any], headline: Measure) -> Row:
    """The final value with its marks, beside what it would hide."""
    if facts.get("diverged"):
        return {headline.title: "diverged"}
    marks = "*" * (facts.get("settled") is False) + "!" * bool(facts.get("unmet"))
    by_run = facts["by_run"] if facts["by_run"]["is_uneven"] else {}
    return {
        headline.title: headline.text(facts[headline.name]) + marks,
        "survivors": headline.text(facts[survivors_key(headline)] if facts["dead_nodes"] else None),
        "median run": headline.text(by_run.get("median")),
        "worst run": headline.text(by_run.get("worst")),
    }


def _explain(algorithms: dict[str, dict[str, Any]]) -> None:
    """Explain the marks (* and !) that follow the algorithms' errors."""
    if any(facts.get("settled") is False for facts in algorithms.values()):
        console().print(f"* {UNSETTLED}")
    lines = [line for label, facts in algorithms.items() for line in caveats(label, facts)]
    for line in lines[:_MOST_ROWS]:
        console().print(f"! {line}")


def _shown(facts: dict[str, Any], headline: Measure) -> dict[str, str]:
    if facts.get("diverged"):
        return _final(facts, headline)
    baseline = facts["baseline_mse"]
    return _final(facts, headline) | {
        "theory": number(facts["theory_msd_db"], ".2f"),
        "alone": number(facts.get("alone_mse")),
        "baseline": number(baseline),
        "ratio": number(facts["mse"] / baseline if baseline else None, ".3f"),
        "false": percent(facts["false_links"]),
        "missed": percent(facts["missed_links"]),
        "messages": amount(facts["messages"]["sent"]),
        "lost": amount(facts["messages"]["lost"] or None),
        "payload": size(facts["payload_bytes"]),
    }
