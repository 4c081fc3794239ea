"""A report as plain records, and the files that it becomes."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from graphlms.analysis.report.drawing import NARROW
from graphlms.analysis.report.sheet import GivenAxes, Sheet
from graphlms.analysis.report.style import arrange, house_style, render, users_style

MOST_ROWS = 200
Row = dict[str, str]


@dataclass
class Table:
    rows: list[Row]
    caption: str = ""
    text: tuple[str, ...] = ("Algorithm",)
    """The columns that hold words, not numbers."""
    title: str = ""

    def __post_init__(self) -> None:
        if len(self.rows) > MOST_ROWS:
            self.caption += f" These are the first {MOST_ROWS} of {len(self.rows):,} rows."
            self.rows = self.rows[:MOST_ROWS]

    @property
    def heads(self) -> list[str]:
        """The heads of the columns in which anything is known."""
        heads = dict.fromkeys(head for row in self.rows for head in row)
        return [head for head in heads if any(row.get(head, "–") != "–" for row in self.rows)]


@dataclass
class Plot:
    """A figure that is drawn only when it is asked for."""

    name: str
    """Its name in `result.plot` and in its files. Never a user's text."""
    draw: Callable[[Sheet], None]
    caption: str

    def figure(self, axes: Axes | Sequence[Axes] | None = None) -> Figure:
        """For the user: a new figure, or that of the given axes."""
        sheet = Sheet() if axes is None else GivenAxes(axes)
        with house_style(for_files=False) if axes is None else users_style():
            self.draw(sheet)
            if axes is None:
                sheet.figure.set_layout_engine(arrange(sheet.figure))
        return sheet.figure

    def write(self, folder: Path) -> "_Image":
        sheet = Sheet()
        with house_style():
            self.draw(sheet)
            files = render(sheet.figure)
        for kind, content in files.items():
            (folder / f"{self.name}.{kind}").write_bytes(content)
        return _Image(b64encode(files["svg"]).decode(), sheet.figure.get_figwidth() > NARROW)


@dataclass
class _Image:
    base64: str
    is_wide: bool


@dataclass
class Listing:
    text: str


Block = Table | Plot | Listing | str


@dataclass
class Companion:
    """Another page, which is written beside the report."""

    file: str
    title: str
    write: Callable[[Path], None]


@dataclass
class Page:
    title: str
    description: str
    facts: list[str]
    companion: Companion | None = None
    _contents: dict[str, Iterable[Block]] = field(default_factory=dict)

    def add(self, heading: str, blocks: Iterable[Block]) -> None:
        """Append blocks to that section. A generator runs only once its section is needed."""
        self._contents[heading] = chain(self._contents.get(heading, ()), blocks)

    @property
    def sections(self) -> dict[str, list[Block]]:
        """The sections that have something to show."""
        return {heading: shown for heading in self._contents if (shown := self.section(heading))}

    def section(self, heading: str) -> list[Block]:
        if heading not in self._contents:
            return []
        shown = [b for b in self._contents[heading] if not isinstance(b, Table) or b.rows]
        self._contents[heading] = shown
        return shown

    def blocks(self) -> Iterator[Block]:
        return chain.from_iterable(map(self.section, self._contents))

    def plots(self) -> Iterator[Plot]:
        return (block for block in self.blocks() if isinstance(block, Plot))

    def write(self, folder: Path) -> None:
        """`report.html`, which holds its own copy of each figure, and `figures/`."""
        (folder / "figures").mkdir(exist_ok=True)
        images = {plot.name: plot.write(folder / "figures") for plot in self.plots()}
        html = templates().get_template("report.html").render(page=self, images=images)
        (folder / "report.html").write_text(html, encoding="utf-8", errors="replace")
        if self.companion:
            self.companion.write(folder)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
