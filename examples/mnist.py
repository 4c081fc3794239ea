"""Cluster handwritten digits without their labels, and draw the graph learned for each.

    pip install mlxtend
    python examples/mnist.py [PICTURE]

An image is a signal and a pixel is a node. GRASCale is not told where the pixels lie.
The images are from MNIST (LeCun, Cortes and Burges), as shipped with mlxtend.
"""

import argparse
import sys

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.metrics import normalized_mutual_info_score

from graphlms import GRASCale

DIGITS = 4
IMAGES_EACH = 250
SIDE = 20


def load_digits():
    """The central pixels of the first images of each digit, scaled to [0, 1], and the digits."""
    try:
        from mlxtend.data import mnist_data
    except ImportError:
        sys.exit("This example takes its images from mlxtend: pip install mlxtend")
    images, digits = mnist_data()
    chosen = np.concatenate([np.flatnonzero(digits == d)[:IMAGES_EACH] for d in range(DIGITS)])
    centres = images[chosen].reshape(-1, 28, 28)[:, 4:24, 4:24]
    return centres.reshape(-1, SIDE**2) / 255, digits[chosen]


def draw_graph(axes, adjacency, images):
    """Blank pixels agree best and get the heaviest edges, so weights would hide the digit."""
    edges = np.argwhere(np.triu(adjacency))
    a, b = edges.T
    shares = adjacency[a, b] * np.mean((images[:, a] - images[:, b]) ** 2, axis=0)
    ink = images.mean(axis=0)
    opacity = np.clip(np.sqrt(np.minimum(ink[a], ink[b]) / ink.max()), 0.06, 1)
    rows, columns = np.divmod(edges, SIDE)
    lines = np.stack([columns, rows], axis=-1)
    widths = 2.5 * shares / shares.max()
    axes.add_collection(LineCollection(lines, linewidths=widths, color="navy", alpha=opacity))
    axes.set(xlim=(-0.5, SIDE - 0.5), ylim=(SIDE - 0.5, -0.5), aspect="equal")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("picture", nargs="?", default="mnist-graphs.png")
    picture = parser.parse_args().picture

    images, digits = load_digits()
    model = GRASCale(n_clusters=DIGITS, random_state=0).fit(images)
    print(f"NMI against the true digits: {normalized_mutual_info_score(digits, model.labels_):.3f}")

    counts = {s: np.bincount(digits[model.labels_ == s]) for s in np.unique(model.labels_)}
    figure = Figure(figsize=(3 * DIGITS, 6.6), layout="constrained")
    panels = figure.subplots(2, DIGITS, subplot_kw={"xticks": [], "yticks": []})
    for column, cluster in enumerate(sorted(counts, key=lambda s: counts[s].argmax())):
        members, count = images[model.labels_ == cluster], counts[cluster]
        above, below = panels[:, column]
        above.imshow(members.mean(axis=0).reshape(SIDE, SIDE), cmap="Greys")
        above.set_title(f"{len(members)} images, {count.max()} of digit {count.argmax()}")
        draw_graph(below, model.adjacencies_[cluster], members)
    panels[0, 0].set_ylabel("Mean image")
    panels[1, 0].set_ylabel("Learned graph")
    figure.supxlabel(
        "An edge's width is its share of the roughness xᵀLx. It is faint where ink is rare.",
        fontsize="medium",
    )
    figure.savefig(picture, dpi=100)
    print(f"Wrote {picture}")


if __name__ == "__main__":
    main()
