"""How long large files take to load: a recording against pandas, and LIBSVM against scikit-learn.

`python benchmarks/readers.py [recording] [libsvm]` runs the parts that are named, or both.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from fairness import printed
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from graphlms import InputError
from graphlms.problems.table.problem import TableKeys
from graphlms.readers.recordings.recording import read_recording
from graphlms.readers.sample_settings import SampleFile
from graphlms.readers.samples import read_samples
from graphlms.readers.settings import TableSettings

ROWS, COLUMNS, REPEATS = 100_000, 200, 7
LIBSVM_SHAPE = (50_000, 300)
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


def recording() -> float:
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
    return max(ratios)


def samples_in(path: Path) -> SampleFile:
    return read_samples(TableKeys(problem="table", samples=path, loss="logistic"), {})


def libsvm() -> float:
    random, (rows, width), ratios = np.random.default_rng(0), LIBSVM_SHAPE, []
    print(
        f"LIBSVM, {rows:,} rows by {width} features, best of {REPEATS}; target: at most {TARGET:g}x"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.svm")
        for density in (0.04, 1.0):  # the first is that of w8a, which has this shape
            values = random.normal(size=LIBSVM_SHAPE).round(4) * (
                random.random(LIBSVM_SHAPE) < density
            )
            dump_svmlight_file(values, random.choice([-1, 1], rows), str(path), zero_based=False)
            np.testing.assert_allclose(samples_in(path).features.toarray(), values, rtol=1e-14)
            timings = [
                (seconds(lambda: samples_in(path)), seconds(lambda: load_svmlight_file(path)))
                for _ in range(REPEATS)
            ]
            ours, theirs = map(printed, np.min(timings, axis=0))
            ratios.append(float(ours / theirs))
            print(
                f"{density:.0%} filled, {path.stat().st_size / 1e6:.0f} MB: "
                f"{ours:g} s against {theirs:g} s, {ratios[-1]:.2f}x"
            )
        path.write_text(("1 " + " ".join(f"{k * 1000}:0.5" for k in range(1, 48)) + "\n") * 500_000)
        start = time.perf_counter()
        try:
            samples_in(path)
        except InputError as error:
            size, took = path.stat().st_size / 1e6, time.perf_counter() - start
            print(f"{size:.0f} MB, refused in {took:.2f} s: {str(error).removeprefix(f'{path}: ')}")
    return max(ratios)


def main() -> int:
    parts = {"recording": recording, "libsvm": libsvm}
    return int(max(parts[name]() for name in sys.argv[1:] or parts) > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
