"""Redraws the manual's pictures from real runs, and the README's sample of what a run prints.

python docs/pictures.py
"""

import re
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
from PIL import Image
from tutorial import follow

import graphlms

DOCS = Path(__file__).parent
TUTORIAL = {
    "paper": ("paper", "error"),
    "tutorial-clusters": ("paper", "clusters"),
    "tutorial-lossy": ("lossy", "error"),
    "tutorial-radios": ("radios", "error-seconds"),
    "tutorial-mine": ("mine", "error"),
    "tutorial-broken": ("broken", "error"),
}
"""For each picture, the results folder and the figure of its report."""
OVERVIEW = [
    ("paper", "error", "Whom should a node learn from?"),
    ("stragglers", "error-seconds", "What do slow nodes cost?"),
    ("radio", "living", "How long do the batteries last?"),
]


def save(figure, name):
    """A palette makes the file about a third as large."""
    figure.savefig(drawn := BytesIO(), dpi=130)
    picture = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    picture.save(DOCS / f"{name}.png", optimize=True)


def quote_in_readme(printed):
    """The sample runs from the table's header to the last line before "In short"."""
    table = re.search(r"^algorithm .*?(?=^\nIn short)", printed, re.DOTALL | re.MULTILINE)[0]
    readme = DOCS.parent / "README.md"
    before, rest = readme.read_text().split("```text\n")
    readme.write_text(f"{before}```text\n{table}{rest[rest.index('```') :]}")


def overview():
    plt.rcParams |= {"font.size": 9, "grid.color": "#e8e8e8", "legend.frameon": False}
    plt.rcParams |= {"axes.spines.top": False, "axes.spines.right": False}
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
    for ax, (name, plot, question) in zip(axes, OVERVIEW, strict=True):
        graphlms.run(name, inline=True).plot(plot, ax=ax)
        ax.set_title(f"{question}\ngraphlms run {name}")
    legend = axes[0].get_legend()
    labels = [text.get_text() for text in legend.get_texts()]
    axes[0].legend(legend.legend_handles, labels, loc="upper right", ncols=2, fontsize=8)
    return figure


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        quote_in_readme(follow(Path(folder))["paper"])
        for name, (results, plot) in TUTORIAL.items():
            save(graphlms.load(Path(folder, results)).plot(plot), name)
    save(overview(), "overview")
