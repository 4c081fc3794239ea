"""A disk that fills up is named, whatever was being written."""

import resource
from contextlib import contextmanager

import pytest

import graphlms
from graphlms.analysis.report.reports import report_on

TINY = {"iterations": 50, "graph": {"kind": "path", "nodes": 3}, "data": {"filters": 1}}
NAMED = r"my-out: cannot write there: File too large"


@contextmanager
def full_disk(size=300):
    """As on a full disk, a write fails with an error that names no file."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my-out"


@pytest.mark.parametrize(
    "tables",
    [
        {"runtime": {"checkpoint_seconds": 1e-9}},
        {"runtime": {"checkpoint_seconds": 0, "keep_megabytes": 0}},
        {"runtime": {"checkpoint_seconds": 0, "keep_megabytes": 0}, "sweep": {"seed": [1, 2]}},
    ],
    ids=["checkpoint", "results", "sweep"],
)
def test_a_run(inline, out, tables):
    with pytest.raises(graphlms.RunError, match=NAMED), full_disk():
        inline.run(TINY, out=out, **tables)


def test_a_saved_result_and_its_report(inline, out):
    result = inline.run(TINY)
    with pytest.raises(graphlms.RunError, match=NAMED), full_disk():
        result.save(out)
    stored = result.save(out.with_name("stored"), report=False)
    with pytest.raises(graphlms.RunError, match=NAMED), full_disk():
        report_on([stored], out)
    with pytest.raises(graphlms.InputError, match="stored: cannot write there"), full_disk():
        report_on([stored])
