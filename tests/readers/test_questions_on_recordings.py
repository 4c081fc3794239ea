"""A recording that leaves its reading open is asked about, and the advice gives the reading."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from questioning import (
    CLEAN,
    DAYS,
    FRAME,
    HOURS,
    ROWS,
    beside,
    following,
    local,
    long,
    marked,
    recording_of,
    saved,
)

from graphlms import InputError, Scenario
from graphlms.readers.samples import read_samples

pytestmark = pytest.mark.filterwarnings("error")

BEFORE = HOURS - pd.Timedelta(hours=1)
YEAR_END = pd.date_range("1968-12-10", periods=ROWS)
MINUTES = pd.date_range("2021-03-01 22:00", periods=ROWS, freq="10min")
RECORDINGS = {
    "date in three columns": (beside(False, y=21, m=DAYS.month, d=DAYS.day), "the time"),
    "date in three columns, left out": (beside(False, y=21, m=DAYS.month, d=DAYS.day), "no node"),
    "day, month, year": (beside(False, d=DAYS.day, m=DAYS.month, y=DAYS.year), "the time"),
    "years 68 and 69": (
        beside(False, y=YEAR_END.year - 1900, m=YEAR_END.month, d=YEAR_END.day),
        "the time",
    ),
    "date and an unnamed hour": (beside(date=HOURS.date, Period=HOURS.hour), "the hour"),
    "compact date and hour": (beside(d=BEFORE.strftime("%Y%m%d"), HH=BEFORE.hour + 1), "the hour"),
    "year and day in one": (beside(date=YEAR_END.strftime("%Y%j")),),
    "date in six digits": (beside(date=DAYS.strftime("%y%m%d")), "month and day"),
    "total in a long table": (
        FRAME.assign(all=CLEAN.sum(1)).set_index(HOURS).melt(ignore_index=False).to_csv(),
        "no node",
    ),
    "day of the year": (beside(yr=2021, doy=HOURS.day_of_year, hr=HOURS.hour), "the time"),
    "total": (beside(Summe=CLEAN.sum(1).round(2)), "no node"),
    "total and mean": (
        FRAME.assign(s=CLEAN.sum(1), m=CLEAN.mean(1)).to_csv(),
        "no node",
        "no node",
    ),
    "time stamps": (beside(unix=1614556800 + 3600 * np.arange(ROWS)), "the time"),
    "row numbers": (beside(time=HOURS, No=np.arange(ROWS)), "no node"),
    "past midnight": (beside(time=MINUTES.time),),
    "past midnight, AM and PM": (beside(time=MINUTES.strftime("%I:%M %p")),),
    "clock as a number": (
        beside(time=900 + np.arange(ROWS) // 6 * 40 + 10 * np.arange(ROWS)),
        "one step",
    ),
    "before 1900": (beside(date=DAYS.strftime("%Y%m%d")),),
    "year first in two digits": (beside(date=HOURS.strftime("%y-%m-%d %H:%M")),),
    "compact hour 24": (
        beside(date=BEFORE.strftime("%Y%m%d").astype(int) * 100 + BEFORE.hour + 1),
    ),
    "24:00": (beside(date=BEFORE.date, time=[f"{h + 1:02}:00" for h in BEFORE.hour]),),
    "date and hour": (beside(date=BEFORE.date, hour=BEFORE.hour + 1),),
    "date and clock as a number": (beside(date=HOURS.date, time=100 * HOURS.hour), "together"),
    "dotted clock": (beside(Date=HOURS.strftime("%d/%m/%Y"), Time=HOURS.strftime("%H.%M.%S")),),
    "UTC+01:00": (beside(time=local("2020-03-28").strftime("%F %R UTC%z").str[:-2] + ":00"),),
    "GMT+1": (
        beside(time=local("2020-03-28").strftime("%F %R GMT%z").str[:-2].str.replace("+0", "+")),
    ),
    "autumn": (beside(time=local("2021-10-30 12:00").tz_localize(None)), "Paris"),
    "autumn by minutes": (beside(time=local("2021-10-31", "10min").tz_localize(None)), "Paris"),
    "autumn, long": (long(times=local("2021-10-30 12:00").tz_localize(None)), "Paris"),
    "spring": (beside(time=local("2021-03-27 12:00").strftime("%F %R %Z")), "Paris"),
    **{
        f"{zone}, {day}": (beside(time=local(day, zone=zone).tz_localize(None)), "clocks change")
        for zone, day in (
            ("Pacific/Auckland", "2021-09-25"),
            ("America/Santiago", "2021-04-03"),
            ("America/Mexico_City", "2019-04-06"),  # when clocks went back in Sydney
            ("Asia/Jerusalem", "2021-03-25"),
        )
    },
    "clock with an h": (beside(date=HOURS.date, heure=HOURS.strftime("%Hh%M")),),
    "minutes that stay 0": (
        beside(YY=HOURS.year, MM=HOURS.month, DD=HOURS.day, hh=HOURS.hour, mm=0),
        "the time",
    ),
    "subtotal": (FRAME.assign(east=CLEAN[:, 1:].sum(1)).to_csv(), "no node"),
    "row of sums": (beside() + ",".join(map(str, CLEAN.sum(0).round(1))), "no data"),
    "long, by time stamps": (
        "ts,mote,temp\n"
        + "".join(f"{1.6e9 + 60 * t:.0f},m{k},{x}\n" for (t, k), x in np.ndenumerate(CLEAN)),
        "the time",
    ),
    "long, by parts of a date": (
        "an,mois,jour,poste,t\n"
        + "".join(f"{DAYS[t]:%Y,%m,%d},m{k},{x}\n" for (t, k), x in np.ndenumerate(CLEAN)),
        "the time",
    ),
    "seconds of the day": (beside(time=3600 * MINUTES.hour + 60 * MINUTES.minute), "in order"),
    "a row without a time": (beside(time=HOURS) + ",1,2,3\n", "no data"),
    "own clocks, wide": (
        pd.read_csv(io.StringIO(long((0, 900, 1500))), index_col=[0, 1]).value.unstack().to_csv(),
        "share their steps",
    ),
    "own clocks, unknown names": (long((0, 7, 19), header="time,mote,t"), "holds", "share"),
    "own clocks, numbered nodes": (
        long((0, 7, 19), header="time,mote,t", labels="789"),
        "holds",
        "share",
    ),
    "own clocks": (long((0, 7, 19)), "share their steps"),
    "clocks in turn": (long((0, 1200, 1500)), "share their steps"),
    "unknown dates": (beside(time=[f"week {n}" for n in range(ROWS)]), "in order"),
    "one channel": (("a.npz", saved(lambda f: np.savez(f, data=CLEAN[..., None]))),),
    "channels": (
        ("a.npy", saved(lambda f: np.save(f, np.dstack([0 * CLEAN, CLEAN])))),
        "channel 2",
    ),
    "repeated name": (beside(Spare=0, x=0).replace("x", "Spare"), "no nodes"),
    "footers": (long() + "EOF\nEOF\n", "no data"),
    "a line without a time": (beside(n="x", time=HOURS) + "x,soon,1,2,3\n", "no data"),
    "row of totals": (beside(time=HOURS) + "Total,1,2,3\n", "no data"),
    "repeated header": (long().replace("\n2021-02-28", "\ntime,node,value\n2021-02-28"),),
    "long under unknown names": (long(header="date,numer,t", labels="789"), "'numer'"),
    "long, with a stray label": (long() + f"{HOURS[0]},b.,1\n", "no node"),
    "long, in two cases": (long().replace(",b,", ",B,", 1), "one node"),
    "transposed": (FRAME.set_index(HOURS).T.to_csv(), "row is a node"),
}


@pytest.mark.parametrize("case", RECORDINGS.values(), ids=RECORDINGS)
def test_advice_gives_the_clean_recording(recording, case):
    assert_array_equal(recording(*case).values, CLEAN)


@pytest.mark.parametrize(
    ("value", "rows"),
    [
        (-200, [3, 30]),
        (-99, [3, 4]),
        (999.9, [3]),
        (-273.15, [3]),
        (8888, [3]),
        (-1, [3, 30]),
        (-32768, [3]),
        (-9999, [0]),
        (0, range(9, 15)),
        (0, range(ROWS)),
    ],
)
def test_a_marker_is_missing_or_else_accepted(recording, value, rows):
    content = marked(value, rows).to_csv(index=False)
    assert_array_equal(recording(content, "missed sample").values, marked(np.nan, rows))
    assert_array_equal(recording(content, "as it is").values, marked(value, rows))


def test_each_marker_is_asked_about_and_earlier_answers_are_kept(recording):
    frame = marked(-999, [3, 4])
    frame.loc[[7, 8], "a"], frame.loc[9, "c"] = 9999, -99
    values = recording(frame.to_csv(), "as it is", "missed", "missed").values
    assert (np.isnan(values).sum(), (values == -999).sum()) == (3, 2)


def test_a_column_that_is_accepted_or_named_is_a_node(recording):
    content = beside(Total=CLEAN.sum(1))
    assert recording(content, "as it is").labels == ("Total", "a", "b", "c")
    assert recording(content, use=[1, "c"]).labels == ("Total", "c")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [12, 300])
def test_clean_recordings_are_not_asked_about(recording, seed, rows):
    random = np.random.default_rng(seed)
    noise, hour = random.normal(size=(rows, 5)), np.arange(rows)[:, None]
    rain = (random.exponential(4, noise.shape) * (noise > 0.7)).round(1)
    kinds = {
        "rain": rain,
        "sun": (np.maximum(0, np.sin(hour * np.pi / 12)) * (800 + 60 * noise)).round(),
        "counts": random.poisson(2, noise.shape),
        "meters": (1 + rain).cumsum(0),
        "switches": noise > 0,
        "frost": (3 + 2 * noise).round(),
        "one weather": (noise[:, :1].cumsum(0) + 0.1 * noise).round(2),
        "trends": hour * random.random(5) + 0.3 * noise,
        "heavy tails": random.standard_t(1.5, noise.shape).round(2),
    }
    for kind, values in kinds.items():
        frame = pd.DataFrame(
            values,
            columns=["a" if kind in ("meters", "trends") else "T", "Total", "c", "d", "e"],
            dtype=float,
        )
        assert_array_equal(recording(frame.to_csv(index=False)).values, values, kind)


@pytest.mark.parametrize(("lead", "last"), [("day", "2014-02-04"), ("month", "2014-04-02")])
def test_day_or_month(recording, lead, last):
    times = recording("date,a\n01/02/2014,1\n02/02/2014,2\n04/02/2014,3\n", lead).times
    assert times[-1] == np.datetime64(last)


def test_a_season_without_noise_is_no_column_of_nodes(recording):
    waves = np.sin(np.arange(ROWS)[:, None] % 6 + [0.1, 0.7])
    assert_array_equal(recording(pd.DataFrame(waves, HOURS).to_csv()).values, waves)


def test_half_hours_of_a_day_are_steps(recording):
    twice = pd.concat([FRAME, FRAME], keys=DAYS[:2], names=["date", "period"])
    assert_array_equal(recording(twice.to_csv(), "in order").values, twice)


def test_uneven_times_are_rounded_and_averaged(recording):
    content = "time,a\n0,1\n10,2\n13,4\n20,5\n30,6\n51,7\n"
    assert_array_equal(recording(content, time_step=10).values[:, 0], [1, 3, 5, 6, np.nan, 7])


def test_an_average_does_not_hide_a_marker(recording):
    wide = marked(-999, [3]).set_index(HOURS)
    for table in (wide, wide.melt(ignore_index=False)):
        assert recording(table.to_csv(), "missed sample", time_step="6h").values.min() > 0


def test_files_by_pattern(write, tmp_path):
    def read(pattern, *cases):
        data = {"input": tmp_path / pattern, "forecast": 1}
        return following(recording_of, Scenario(data=data), cases)

    for label in FRAME:
        write(
            pd.DataFrame({"time": HOURS, "t": FRAME[label]}).to_csv(index=False), f"one_{label}.csv"
        )
        write(
            pd.DataFrame({"u": -FRAME[label], "t": FRAME[label]}).set_index(HOURS).to_csv(),
            f"two_{label}.csv",
        )
    for part in range(2):
        write(FRAME.set_index(HOURS)[24 * part :][:24].to_csv(), f"day{part}.csv")
        summed = FRAME.assign(Total=CLEAN.sum(1)).set_index(HOURS)
        write(summed[10 * part : 10 + 38 * part].to_csv() + "EOF\n", f"sum{part}.csv")
    by_file = read("one_*.csv"), read("two_*.csv", "'t'")
    for found in (*by_file, read("day*.csv"), read("sum*.csv", "no data", "no node")):
        assert found.labels == ("a", "b", "c")
        assert_array_equal(found.values, CLEAN)
    with pytest.raises(InputError, match="no file fits"):
        read("none*.csv")


def test_a_constant_column_is_a_node_and_is_named(recording):
    stuck = recording(beside(stuck=60))
    assert stuck.labels == ("stuck", *"abc")
    assert any("never change in 'stuck';" in note for note in stuck.notes)
    assert recording(beside(flag=1), "is no node").labels == tuple("abc")


def test_a_code_among_samples_is_asked_about(write):
    data = {"problem": "table", "samples": write(marked(-999, [3]).to_csv()), "target": "c"}
    found = following(
        lambda s: read_samples(s.data, {}), Scenario(data=data), ["missing value", "as it is"]
    )
    assert_array_equal(found.features, np.delete(CLEAN, 3, axis=0)[:, :2])
