"""The report of one run. A new section is a function in sections/, and a line here."""

from collections.abc import Callable, Iterable
from functools import partial

from graphlms.analysis.report import parts
from graphlms.analysis.report.explore.page import FILE, write_explorer
from graphlms.analysis.report.page import Block, Companion, Page
from graphlms.analysis.report.sections import (
    classes,
    errors,
    faults,
    graph,
    measures,
    opening,
    time,
    traffic,
)
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.units import amount

SECTIONS: list[tuple[str, Callable[[Run], Iterable[Block]]]] = [
    ("In short", opening.opening),
    ("Result", lambda run: parts.target_table(run.entries) if run.leads_with_costs else ()),
    ("Result", errors.errors),
    ("Result", lambda run: traffic.costs(run) if run.is_model else ()),
    ("Result", classes.classes),
    ("Result", opening.worst_nodes),
    ("Time", time.time_spent),
    ("Time", time.held_up),
    ("Time", time.queues),
    ("Time", time.batteries),
    ("Cost and agreement", measures.of_the_mean),
    ("Measures", measures.of_the_nodes),
    ("Faults", faults.faults),
    ("Clusters and trust", graph.clusters),
    ("Clusters and trust", graph.trust),
    ("Messages and bytes", traffic.traffic),
    ("Messages and bytes", traffic.energy_by_state),
    ("Messages and bytes", graph.traffic_map),
    ("What accuracy costs", lambda run: () if run.is_model else traffic.costs(run)),
    ("Message trace", traffic.trace),
    ("Message trace", time.messages),
    ("Input", lambda run: run.summary["notes"]),
    ("Emulator", lambda run: parts.emulator_section(run.summary)),
    ("Scenario", lambda run: parts.scenario_section(run.result)),
]
"""Lines with the same heading make one section."""


def run_page(result: Result) -> Page:
    run, summary = Run(result), result.summary
    problem, order = summary.get("problem", "graph-filter"), summary["order"]
    unknowns = f"{problem} with {order:,} unknown{'s' * (order > 1)}"
    task = f"filters of order {order}" if problem == "graph-filter" else unknowns
    facts = [*parts.size_facts(summary), task]
    if "present" in result.links:
        usual = result.links.dropna(subset="present").groupby("algorithm")["present"].sum().mean()
        facts[1] += f" that come and go, {amount(usual)} at a time on average"
    page = Page(summary["name"], summary["description"], facts)
    for heading, section in SECTIONS:
        page.add(heading, section(run))
    if any(f"{name}/moments/error" in result.arrays for name in summary["algorithms"]):
        page.companion = Companion(FILE, "Explore the network", partial(write_explorer, run))
    return page
