"""Recordings as users save them give the same readings, or are refused with the cause."""

import gzip
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import io

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.readers import text as text_reader
from graphlms.readers.recordings import large
from graphlms.readers.recordings.recording import read_recording, same_times
from graphlms.readers.settings import TableSettings
from graphlms.readers.text import read_text

NAN = np.nan
LABELS = ("007", "7", "NA", "São#1")
GRAPH = Graph.from_matrix(np.zeros((4, 4)), LABELS)
VALUES = np.array([[1280.5, -2, 3, 0.125], [1281.25, NAN, 4, 0.5], [1.5, 2.75, 5, 6]])
TABLE = """time,007,7,NA,São#1
2014-01-31 22:00,1280.5,-2,3,0.125
2014-01-31 23:00,1281.25,,4,0.5
2014-02-01 00:00,1.5,2.75,5,6
"""
ROWS = [line.split(",") for line in TABLE.splitlines()]
TIMES = np.datetime64("2014-01-31T22:00") + np.arange(3) * np.timedelta64(1, "h")


def joined(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


@pytest.fixture(params=["general", "quick"])
def read(tmp_path, monkeypatch, request):
    """Each table also goes the way that large files take, which must make no difference."""
    if request.param == "quick":
        monkeypatch.setattr(large, "LARGE_BYTES", 0)

    def read(content, name="data.csv", series=True, **settings):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_recording(path, TableSettings(**settings), series=series)

    return read


SAME = {
    "plain": TABLE,
    "byte-order mark": TABLE.encode("utf-8-sig"),
    "UTF-16": TABLE.replace(",", "\t").encode("utf-16"),
    "Windows-1252": TABLE.encode("cp1252"),
    "CRLF": joined(ROWS, end="\r\n"),
    "CR": joined(ROWS, end="\r"),
    "decimal commas": joined(ROWS, ";").replace(".", ","),
    "thousands points": joined(ROWS, ";").replace(".", ",").replace("128", "1.28"),
    "thousands commas": TABLE.replace("1280.5", '"1,280.5"'),
    "typographic minus": TABLE.replace(",-2", ",−2"),
    "title": "Temperatures, Brittany\n\n" + TABLE,
    "padded title": "Temperatures,,,,\nDate,2014-03-01,,,\n,,,,\n" + TABLE,
    "comments": "# exported\n" + TABLE + "# end, at last\n",
    "commented header": "# " + TABLE,
    "separator line": "sep=;\n" + joined(ROWS, ";"),
    "units": joined([ROWS[0], ["", "K", "K", "°C", "K"], *ROWS[1:]]),
    "blank rows": joined(ROWS, end="\n\n") + ",,,,\n  \n",
    "trailing separator": joined(ROWS, end=",\n"),
    "trailing separator on data only": joined(ROWS[:1]) + joined(ROWS[1:], end=",\n"),
    "spaces after separators": joined(ROWS, ", "),
    "quoted": joined([[f'"{cell}"' for cell in row] for row in ROWS], ", "),
    "header case": TABLE.upper(),
    "columns reversed": joined(row[::-1] for row in ROWS),
    "rows reversed": joined([ROWS[0], *ROWS[:0:-1]]),
    "pandas index": joined([index, *row] for index, row in zip(["", *"012"], ROWS, strict=True)),
    "remarks": joined([*row, x] for x, row in zip(["note", "ok", "", "wet"], ROWS, strict=True)),
    "date and clock": TABLE.replace("time", "Date,Time").replace(" ", ","),
    "calendar": TABLE.replace("time", "year,month,day,hour")
    .replace("-0", ",0")
    .replace("-31 ", ",31,")
    .replace(",01 ", ",01,")
    .replace(":00", ""),
    "long": "Station,Date,Temperature\n"
    + joined([label, row[0], row[1 + k]] for k, label in enumerate(LABELS) for row in ROWS[1:]),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_way_a_table_is_saved_changes_nothing(read, content):
    recording = read(content)
    assert_array_equal(recording.on(GRAPH), VALUES)
    assert_array_equal(recording.times, TIMES)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%d %b %Y %H:%M",
        '"%B %d, %Y %H:%M"',
        "%Y%m%d%H",
    ],
)
@pytest.mark.parametrize("start", [datetime(2014, 1, 31, 22), datetime(2014, 3, 1, 22)])
def test_date_spellings(read, form, start):
    times = [start + timedelta(hours=hour) for hour in range(4)]
    recording = read("date,a\n" + "".join(f"{time:{form}},{time.hour}\n" for time in times))
    assert recording.times.tolist() == times
    assert recording.values[:, 0].tolist() == [22, 23, 0, 1]


@pytest.mark.parametrize(
    "times",
    [
        ("0", "1", "3"),
        ("0.1", "0.2", "0.4"),
        ("23:10", "23:20", "23:40"),
        ("20140130", "20140131", "20140202"),
        ("2014-01-31", "2014-02-28", "2014-04-30"),
        ("2014-03-30T00:00+01:00", "2014-03-30T01:00+01:00", "2014-03-30T04:00+02:00"),
        ("2014-01-01 00:00:01", "2014-01-01 00:09:58", "2014-01-01 00:30:03"),
    ],
)
def test_a_skipped_time_is_a_gap(read, times):
    table = "time,a\n" + joined(zip(times, "123", strict=True))
    assert_array_equal(read(table).values[:, 0], [1, 2, NAN, 3])
    assert_array_equal(read(table, gaps=False).values[:, 0], [1, 2, 3])


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ("1.5,2.5,3.5,4.5", [1.5, 2.5, 3.5, 4.5]),
        ("NA,NA,NaN,NA", [NAN] * 4),
        ('"1,200.5",Null,3,4', [1200.5, NAN, 3, 4]),
        ("1,2,x,4", "line 302, column 'c': 'x' is not a number"),
        ("1,2,inf,4", "line 302, column 'c': the value is infinite"),
        ("1,2,3", "line 302: 3 cells"),
    ],
)
def test_a_surprise_far_below_the_header(read, last, outcome):
    table = "a,b,c,d\n" + "0.5,0.5,0.5,0.5\n" * 300 + last
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            read(table)
    else:
        assert_array_equal(read(table).values[300], outcome)


def test_what_was_read_is_said(read):
    notes = read("time,a,b\n3,1,\n0,5,\n1,2,\n").notes
    assert notes[0].endswith("4 rows, 2 columns, 5 missing cells")
    for fact in ("sorted", "1 skipped time", "no readings at all in 'b'"):
        assert any(fact in note for note in notes)


def test_spellings_of_missing(read):
    table = "a,b\nNA,9\nn/a,2\n#N/A,3\n null ,4\n-,5\nmq,6\n-999.0,7\n0,8\n"
    assert_array_equal(read(table, missing=("mq", -999)).values[:, 0], [NAN] * 7 + [0])


@pytest.mark.parametrize(
    ("table", "labels", "rows"),
    [
        ("103,101,102\n1.5,2.5,3.5\n4.5,5.5,6.5\n", ("103", "101", "102"), 2),
        ("2,0,1\n5,5,6\n7,5,6\n", ("2", "0", "1"), 2),
        ("22016001,22092001\n5,5\n7,6\n", ("22016001", "22092001"), 2),
        ("NA,7\n1.5,2.5\n", ("NA", "7"), 1),
        ("1.5,2.5,3\n4.5,5.5,6\n", None, 2),
        ("0,0,0\n4.5,5.5,6.5\n", None, 2),
        ("2014-01-01,1.5,2\n2014-01-02,4.5,5\n", None, 2),
        ("# a b\n1.0e+00  2.5e+00\n 3.5e+00 4.0e+00\n", ("a", "b"), 2),
        ('"a" "b"\n"1" 1.5 2.5\n"2" 3.5 4.5\n', ("a", "b"), 2),
        ("a\n1.5\n2.5\n", ("a",), 2),
        ("node,value\nb,1\na,2\nb,3\na,4\n", ("a", "b"), 2),
        ("time,'=1+1,<script>,../a\n0,1,2,3\n", ("=1+1", "<script>", "../a"), 1),
    ],
)
def test_headers(read, table, labels, rows):
    recording = read(table)
    assert (recording.labels, len(recording.values)) == (labels, rows)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "empty"),
        ("time,a\n", "no rows"),
        ("time,a\n0,\n1,NA\n", "every reading is missing"),
        (b"\x89PNG\0\0\x81", "not text"),
        ("time,a,b,c\n0,1,2,3\n1,1,2,3\n0,3,4,5\n", "line 4: the time 0 repeats line 2"),
        ("time,node,value\n0,a,1\n0,b,1\n0,a,2\n", "line 4.*repeats line 2 for node 'a'"),
        ("time,a\n0,1\n\n1,about 2\n", "line 4, column 'a': 'about 2' is not a number"),
        ("1.5,x,2.5\n1.5,2.5,3.5\n", "line 1, column 2: 'x' is not a number"),
        ("a,time\n1,0\n2,soon\n", "line 3, column 'time': 'soon' is not a number"),
        ("time,a\n0,1\n1,inf\n", "line 3, column 'a': the value is infinite"),
        ("time,a,a\n0,1,2\n", "more than one column is labelled 'a'"),
        ("11,11,12\n1.5,2.5,3.5\n", "more than one column is labelled '11'"),
        ("time,a,,b\n0,1,2,3\n", "column 3 has values but no label"),
        ("time,a,b\n0,1,2\n1,2\n2,3,4\n", "line 3: 2 cells, where 3"),
        ("time,a,b\n0,1,5,2,5\n1,1,5,2,5\n", "line 2: more cells"),
        ('time,a\n0,"1\n1,2\n2,3\n', "line 2: a quote is not closed"),
        ("time,a\n0,1\n1,2\nTotal,3\n", "line 4.*totals"),
        ("time\ta\n0\t1,234\n1\t987\n", "'1,234' has a decimal or a thousands mark"),
        ("time;a\n0;1.234\n1;987\n", "'1.234' has a decimal or a thousands mark"),
        ("time;a\n0;1,5\n1;2.5\n", "'2.5' is not a number with the decimal mark ','"),
        ("date,a\n01/02/2014,1\n02/02/2014,2\n04/02/2014,3\n", "day or the month"),
        ("date,a\n2014-12-01,1\n2014-13-01,2\n", "line 3.*'2014-13-01' is not a time"),
        ("time,a\n0,1\n10,1\n20,1\n35,1\n45,1\n", "not evenly spaced: 35"),
        ("time,a\n2014-01-01,1\n2014-01-02,1\n2041-01-03,1\n", "nearly all.*2041"),
        ("3,5,4\n2,6,1\n4,4,3\n", "may be a header or readings"),
        ("time,node,rain,wind\n0,a,1,2\n0,b,1,2\n1,a,1,2\n", 'value = "rain".*value = "wind"'),
        ("node,value\na,1\nb,2\na,3\n", "no time column pairs them"),
        ("id,2014-01-01,2014-01-02,2014-01-03\na,1,2,3\n", "transposed"),
    ],
)
def test_refusals_name_the_cause(read, table, cause):
    with pytest.raises(InputError, match=f"(?s)data.csv.*{cause}"):
        read(table)


@pytest.mark.parametrize(
    ("table", "settings", "values"),
    [
        ("time\ta\n0\t1,234\n1\t987\n", {"decimal": "."}, [[1234], [987]]),
        ("time\ta\n0\t1,234\n1\t987\n", {"decimal": ","}, [[1.234], [987]]),
        ("3,5\n2,6\n", {"header": False}, [[3, 5], [2, 6]]),
        ("t,u\n1,2\n1,3\n", {"time": False}, [[1, 2], [1, 3]]),
        ("k,a,b\n1,2,0\n0,3,0\n", {"time": "k", "ignore": ("b",)}, [[3], [2]]),
        ("d,a\n02/01/14,1\n01/02/14,2\n", {"date_format": "%m/%d/%y", "gaps": False}, [[2], [1]]),
        ("time,k,p,q\n0,1,5,0\n0,2,6,0\n", {"node": "k", "value": "p"}, [[5, 6]]),
        ("id,2014-01-02,2014-01-01\na,1,2\nb,3,4\n", {"layout": "transposed"}, [[2, 4], [1, 3]]),
        ("time,a\n9,1\n0,2\n0,3\n", {"series": False}, [[1], [2], [3]]),
    ],
)
def test_settings_decide(read, table, settings, values):
    assert read(table, **settings).values.tolist() == values


def test_other_formats_and_objects(tmp_path):
    frame = pd.DataFrame(VALUES, columns=LABELS, index=pd.Index(TIMES, name="when"))
    frame.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    frame.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TABLE.encode()))
    np.save(tmp_path / "a.npy", VALUES)
    np.savez(tmp_path / "a.npz", x=VALUES[::-1, ::-1], labels=LABELS[::-1], time=TIMES[::-1])
    io.savemat(tmp_path / "a.mat", {"x": VALUES, "n": 4, "names": np.array(LABELS, dtype=object)})
    objects = frame, frame.iloc[::-1, ::-1], VALUES, pd.DataFrame(VALUES), VALUES.tolist()
    for source in (*tmp_path.iterdir(), *objects, np.ma.masked_invalid(VALUES)):
        assert_array_equal(read_recording(source, TableSettings()).on(GRAPH), VALUES)


def test_several_candidates_need_a_key_or_a_sheet(tmp_path):
    np.savez(tmp_path / "a.npz", x=VALUES, y=2 * VALUES)
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for sheet, values in {"x": VALUES, "y": 2 * VALUES}.items():
            pd.DataFrame(values, columns=LABELS).to_excel(book, sheet_name=sheet, index=False)
    for name, setting in (("a.npz", "key"), ("a.xlsx", "sheet")):
        with pytest.raises(InputError, match=f'(?s){setting} = "x".*{setting} = "y"'):
            read_recording(tmp_path / name, TableSettings())
        recording = read_recording(tmp_path / name, TableSettings(**{setting: "y"}))
        assert_array_equal(recording.values, 2 * VALUES)


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "xlsx", "parquet", "csv.gz", "xls"])
def test_a_damaged_file_is_bad_input(read, suffix):
    with pytest.raises(InputError, match=f"data.{suffix}"):
        read(TABLE, name=f"data.{suffix}")


def test_a_true_number_in_a_workbook_has_no_thousands_point(tmp_path):
    pd.DataFrame({"a": ["1,5", 1.234], "b": [1, 2]}).to_excel(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"row 3, column 'a'.*decimal mark ','"):
        read_recording(tmp_path / "a.xlsx", TableSettings())


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]), allow_pickle=True)
    with pytest.raises(InputError, match="Object arrays cannot be loaded"):
        read_recording(tmp_path / "a.npy", TableSettings())


def test_the_size_limit_holds_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(text_reader, "MAX_BYTES", 1000)
    for content, name in ((TABLE * 20, "a.csv"), (gzip.compress(TABLE.encode() * 20), "a.csv.gz")):
        with pytest.raises(InputError, match="over the limit"):
            read(content, name=name)


def test_labels_that_differ_are_listed(read):
    with pytest.raises(InputError, match="not in the graph: '07'; nodes with no column: '007'"):
        read(TABLE.replace("007", "07")).on(GRAPH)


def test_position_is_refused_where_it_has_two_meanings():
    recording = read_recording(np.ones((3, 2)), TableSettings())
    with pytest.raises(InputError, match="Label the columns"):
        recording.on(Graph.from_matrix(np.zeros((2, 2)), ["b", "a"]))
    with pytest.raises(InputError, match="transposed"):
        recording.on(Graph.from_matrix(np.zeros((3, 3))))


def test_two_recordings_are_paired_by_time(read):
    a, b = same_times(read("time,a\n0,1\n1,2\n2,3\n3,4\n"), read("time,a\n4,8\n3,7\n1,5\n"))
    assert_array_equal(np.hstack([a.values, b.values]), [[2, 5], [3, NAN], [4, 7]])
    for other, cause in {
        "time,a\n7,1\n8,1\n": "no time in common",
        "time,a\n1,1\n3,1\n5,1\n": "not sampled at the same times",
        "a\n1.5\n2.5\n": "3 rows against 2",
    }.items():
        with pytest.raises(InputError, match=cause):
            same_times(a, read(other))
    with pytest.raises(InputError, match="cannot be paired"):
        same_times(b, read("a\n1.5\n2.5\n3.5\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_saved_on_windows(tmp_path, encoding):
    (tmp_path / "a.toml").write_bytes('name = "Bréhat –2"\r\nseed = 1\r\n'.encode(encoding))
    assert read_text(tmp_path / "a.toml") == 'name = "Bréhat –2"\nseed = 1\n'
