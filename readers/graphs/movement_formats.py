"""The files in which simulators describe movement: those of ns-2 and of BonnMotion."""

import math
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.network.graphs.steps import DIGITS
from graphlms.readers.tables.files import is_delimited
from graphlms.readers.text import opening, read_text

Point = tuple[float, float]
Track = list[tuple[float, float, float]]  # time, x and y

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
_NS2 = re.compile(
    rf"""(?x) \s* (?: \$ns_?\s+at\s+(?P<time>{_NUMBER})\s+"\s* )? \\?\$\w+\((?P<node>\w+)\)\s+
    (?: set\s+(?P<axis>[XYZ])_\s+(?P<value>{_NUMBER}) | setdest(?P<goal>(?:\s+{_NUMBER}){{3}}) )
    \s*"?\s*;?\s*(?:\#.*)?"""
)


def read_waypoints(path: Path, notes: list[str]) -> pd.DataFrame | None:
    """Rows of node, time, x and y, or None if the file is of neither format."""
    start = opening(path) if is_delimited(path) else ""
    if re.search(r"(?m)^\s*\$(ns_? at|node_\()", start):
        tracks = _from_ns2(path, notes)
    elif ".movements" in map(str.lower, path.suffixes) or _are_triples(start):
        tracks = _from_bonnmotion(path, notes)
    else:
        return None
    rows = [(node, *row) for node, track in tracks.items() for row in track]
    if not rows:
        raise InputError(f"{path}: it places no node")
    return pd.DataFrame(rows, columns=["node", "time", "x", "y"])


def _are_triples(start: str) -> bool:
    """Lines of time, x and y again and again, too long or too uneven for a table."""
    lines = [line.split() for line in start.split("\n")[:50] if line.strip() and line[0] != "#"]
    lengths = {len(line) for line in lines[: -1 if len(start) > 60_000 else None]}
    if not lengths or any(length % 3 for length in lengths) or lengths in ({3}, {6}):
        return False
    times = [pd.to_numeric(line[:-1:3], errors="coerce") for line in lines]
    return all((np.diff(own, prepend=0) >= 0).all() for own in times)


def _from_bonnmotion(path: Path, notes: list[str]) -> dict[str, Track]:
    """A line for each node, with the time and the place of each of its waypoints."""
    text, tracks = read_text(path), dict[str, Track]()
    width = 4 if text.startswith("#3D") else 3
    notes += ["positions are in the plane: heights are not used"] * (width == 4)
    for number, line in enumerate(text.split("\n"), 1):
        if not (words := line.split("#")[0].split()):
            continue
        values = pd.to_numeric(words, errors="coerce").astype(float)
        if len(values) % width or np.isnan(values).any() or (np.diff(values[::width]) < 0).any():
            cause = f"is not rising times, each with {width - 1} coordinates, as in BonnMotion"
            raise InputError(f"{path}, line {number}: {line[:60]!r} {cause}")
        tracks[str(len(tracks))] = values.reshape(-1, width)[:, :3].tolist()
    return tracks


def _from_ns2(path: Path, notes: list[str]) -> dict[str, Track]:
    starts, orders, heights = defaultdict[str, dict[str, float]](dict), defaultdict(list), set()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if re.match(r"\s*(#|$)|.*\$god_", line):  # god_ is told the hops between nodes
            continue
        found = _NS2.fullmatch(line)
        if not found or float(found["time"] or 0) < 0:
            cause = "is neither a `set X_` nor a `setdest` of ns-2"
            raise InputError(f"{path}, line {number}: {line.strip()[:60]!r} {cause}")
        start, time = starts[found["node"]], float(found["time"] or 0)
        if found["axis"] == "Z":
            heights.add(float(found["value"]))
        elif found["axis"] and not time:
            start[found["axis"]] = float(found["value"])
        else:
            orders[found["node"]].append((time, found["axis"], found["value"] or found["goal"]))
    notes += ["positions are in the plane: heights are not used"] * (len(heights) > 1)
    if lacking := [node for node, start in starts.items() if len(start) < 2]:
        raise InputError(f"{path}: no `set X_` and `set Y_` say where node {lacking[0]} starts")
    return {node: _follow((at["X"], at["Y"]), orders[node]) for node, at in starts.items()}


def _follow(start: Point, orders: list[tuple[float, str | None, str]]) -> Track:
    """`setdest` heads for a goal at a speed, and `set` jumps. Each ends the current leg."""
    track: Track = [(0.0, *start)]
    for time, axis, numbers in sorted(orders, key=lambda order: order[0]):
        end, x, y = track[-1]
        if end > time:
            begin, x0, y0 = track[-2]
            share = (time - begin) / (end - begin)
            x, y = x0 + (x - x0) * max(share, 0), y0 + (y - y0) * max(share, 0)
            track.pop()
        if axis:
            if track[-1][0] < time:
                track.append((time - 10.0**-DIGITS, x, y))
            track.append((time, *((float(numbers), y) if axis == "X" else (x, float(numbers)))))
            continue
        *goal, speed = map(float, numbers.split())
        track.append((time, x, y))
        if speed > 0:
            track.append((time + math.dist((x, y), goal) / speed, goal[0], goal[1]))
    return track
