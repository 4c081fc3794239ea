"""How long a large recording takes to load, against `pandas.read_csv` on the same file."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from fairness import printed

from graphlms.readers.recordings.recording import read_recording
from graphlms.readers.settings import TableSettings

ROWS, COLUMNS, REPEATS = 100_000, 200, 7
TARGET = 2.0


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(path: Path, table: pd.DataFrame, text: str, sep: str, decimal: str) -> float:
    path.write_text(text.replace(",", sep).replace(".", decimal))
    np.testing.assert_array_equal(read_recording(path, TableSettings()).values, table.to_numpy())
    timings = [
        (
            seconds(lambda: read_recording(path, TableSettings())),
            seconds(lambda: pd.read_csv(path, sep=sep, decimal=decimal)),
            seconds(lambda: pd.read_csv(path, sep=sep, decimal=decimal, engine="pyarrow")),
        )
        for _ in range(REPEATS)
    ]
    ours, theirs, fastest = map(printed, np.min(timings, axis=0))
    print(
        f"separator {sep!r}, decimal mark {decimal!r}, {path.stat().st_size / 1e6:.0f} MB: "
        f"{ours:g} s against {theirs:g} s, {ours / theirs:.2f}x; "
        f"against {fastest:g} s with pandas's pyarrow engine, {ours / fastest:.2f}x"
    )
    return float(ours / theirs)


def main() -> int:
    random = np.random.default_rng(0)
    values = random.normal(280, 5, (ROWS, COLUMNS)).round(2)
    values[random.random(values.shape) < 0.01] = np.nan
    times = pd.date_range("2014-01-01", periods=ROWS, freq="min", name="time")
    table = pd.DataFrame(values, times, [f"s{column}" for column in range(COLUMNS)])
    print(f"{ROWS:,} rows by {COLUMNS} columns, best of {REPEATS}; target: at most {TARGET:g}x")
    with tempfile.TemporaryDirectory() as folder:
        path, text = Path(folder, "a.csv"), table.to_csv()
        ratios = [compare(path, table, text, *marks) for marks in (";,", ",.")]
        general = seconds(lambda: read_recording(path, TableSettings(skip=(ROWS + 2,))))
        print(f"by the general way, as text cells first: {general:.2f} s")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
