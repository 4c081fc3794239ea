"""The command line. Each verb imports what it needs, so that `--help` and `list` are quick."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from graphlms.cli.exit_status import clean_ending
from graphlms.network.errors import InputError
from graphlms.study.gc_control import gc_paused

app = typer.Typer(
    help="Decentralized learning over graphs, with one Ray actor per node.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Source = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A TOML file, or a name from `graphlms list`.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A new folder. Default: one under results/.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as graph.nodes=12."),
]
Inline = Annotated[bool, typer.Option("--inline", help="Run here, without Ray.")]
Address = Annotated[
    str | None, typer.Option(metavar="ADDR", help="Join a Ray cluster: HOST:PORT or auto.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on from where it was stopped.")]
Report = Annotated[bool, typer.Option(help="Draw the report, or store only the numbers.")]


@app.command()
def run(
    scenario: Annotated[
        str | None,
        typer.Argument(
            metavar="SCENARIO",
            help="A TOML file, or a name from `graphlms list`. With --extend, it may be left out.",
        ),
    ] = None,
    out: Out = None,
    actors: Annotated[
        int | None,
        typer.Option(
            metavar="K", help="Pack the nodes, or spread the cells of a sweep, over K actors."
        ),
    ] = None,
    inline: Inline = False,
    address: Address = None,
    assignments: Assignments = None,
    resume: Resume = False,
    extend: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Go on from this finished run, to more iterations."),
    ] = None,
    report: Report = True,
) -> None:
    """Run a scenario, and write its results and report."""
    if scenario is None and extend is None:
        raise InputError("give a SCENARIO: a TOML file, or a name from `graphlms list`")
    with gc_paused():
        from graphlms.cli.terminal import TerminalProgress, print_result
        from graphlms.emulator import Emulator
        from graphlms.scenarios.schema.scenario import parse_assignment

        gc.freeze()

    changes = dict(map(parse_assignment, assignments or []))
    with (
        TerminalProgress() as progress,
        Emulator(actors=actors, inline=inline, address=address, progress=progress) as emulator,
    ):
        result = emulator.run(
            scenario, out=out or True, resume=resume, extend=extend, report=report, set=changes
        )
    print_result(result)


@app.command()
def search(
    scenario: Source,
    out: Out = None,
    actors: Annotated[
        int | None,
        typer.Option(metavar="K", help="Spread the trials over K actors. Default: one a core."),
    ] = None,
    inline: Inline = False,
    address: Address = None,
    assignments: Assignments = None,
    resume: Resume = False,
    report: Report = True,
) -> None:
    """Look for the best or worst values of some keys, or for a fault that breaks an algorithm."""
    from graphlms import emulator
    from graphlms.cli.terminal import TerminalProgress, print_result
    from graphlms.scenarios.schema.scenario import parse_assignment

    with TerminalProgress() as progress:
        result = emulator.search(
            scenario,
            actors=actors,
            inline=inline,
            address=address,
            progress=progress,
            out=out or True,
            resume=resume,
            report=report,
            set=dict(map(parse_assignment, assignments or [])),
        )
    print_result(result)


@app.command()
def check(scenario: Source, assignments: Assignments = None) -> None:
    """Validate a scenario, and print its size, traffic, memory and stable steps."""
    from graphlms.cli.check import print_check
    from graphlms.scenarios.schema.scenario import Scenario, parse_assignment

    print_check(Scenario(scenario).set(dict(map(parse_assignment, assignments or []))))


@app.command("list")
def list_bundled() -> None:
    """List the bundled scenarios."""
    from graphlms.scenarios.bundled import bundled, description

    for name, path in bundled().items():
        print(f"{name:<15}{description(path)}")


@app.command()
def init(
    name: Annotated[str, typer.Argument(help="A bundled scenario, or a name for a new one.")],
) -> None:
    """Write NAME.toml to edit: that bundled scenario, or else a copy of quickstart."""
    from graphlms.scenarios.bundled import bundled

    path = Path(name if name.endswith(".toml") else f"{name}.toml")
    template = bundled().get(path.stem, bundled()["quickstart"])
    try:
        with path.open("xb") as file:
            file.write(template.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: not written: {error.strerror}") from None
    print(f"Wrote {path}. Run it with: graphlms run {path}")


@app.command()
def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A new folder. Default: DIR itself, or results/comparison."
        ),
    ] = None,
) -> None:
    """Draw a folder's report again, or compare several folders."""
    from graphlms.analysis.report.reports import report_on
    from graphlms.analysis.results.folder import PARTIAL_RESULTS, results_in

    folders = [results_in(folder) for folder in folders]
    page = report_on(folders, out)
    is_partial = any(folder.name == PARTIAL_RESULTS for folder in folders)
    print(f"Report{', with partial results' * is_partial}: {page}")


@app.command()
def learn(
    signals: Annotated[
        Path, typer.Argument(metavar="SIGNALS", help="A table: a row a signal, a column a node.")
    ],
    clusters: Annotated[
        str, typer.Option(metavar="K", help="How many clusters, each with its own graph, or auto.")
    ] = "auto",
    max_clusters: Annotated[
        int, typer.Option(metavar="K", min=2, help="The most that auto may choose.")
    ] = 10,
    coordinates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The nodes' places, to draw the graphs on.")
    ] = None,
    out: Out = None,
    degree: Annotated[
        float | None,
        typer.Option(metavar="D", help="Mean neighbours of a node. Default: set from the data."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Decides every random draw.")
    ] = 1,
    refine: Annotated[
        bool | None,
        typer.Option(help="Go on to fit a Gaussian mixture, or not. Default: where it helps."),
    ] = None,
    center: Annotated[bool, typer.Option("--center", help="Subtract each node's mean.")] = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="How to read, such as layout=transposed."),
    ] = None,
) -> None:
    """Cluster graph signals, and learn a graph for each cluster."""
    if degree is not None and not 0 < degree < float("inf"):
        raise InputError(f"--degree: should be a number above 0, not {degree:g}")
    if clusters != "auto" and not (clusters.isdecimal() and int(clusters) > 0):
        raise InputError(f"--clusters: should be auto or a whole number above 0, not {clusters!r}")
    from graphlms.cli.learn import learn, print_learnt
    from graphlms.cli.terminal import TerminalProgress
    from graphlms.learning import GRASCale
    from graphlms.scenarios.schema.scenario import parse_assignment

    reading = dict(map(parse_assignment, assignments or []))
    learner = GRASCale(
        "auto" if clusters == "auto" else int(clusters),
        max_clusters=max_clusters,
        degree=degree,
        refine="auto" if refine is None else refine,
        random_state=seed,
    )
    with TerminalProgress() as progress:
        result = learn(
            signals,
            learner,
            coordinates=coordinates,
            center=center,
            reading=reading,
            out=out,
            progress=progress,
        )
    print_learnt(result)


def main() -> None:
    atexit.register(gc.freeze)  # or Python would search all objects for garbage as it ends
    with clean_ending():
        app()
