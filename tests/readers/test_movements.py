"""Tracks of moving nodes, from tables and from simulators."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from questioning import edges_of

from graphlms import InputError

# Three buses drive north. The first two are 56 m apart, and the third is a kilometre ahead.
BUSES = pd.DataFrame(
    (60 * step, bus, 50.1 + ahead + step / 1000, 8.25)
    for step in range(4)
    for bus, ahead in zip("abc", (0, 0.0005, 0.01), strict=True)
).set_axis(["time", "node", "lat", "lon"], axis=1)
ROWS = np.arange(len(BUSES))


@pytest.fixture
def tracks(graph):
    return lambda *given, **keys: graph(*given, source="movements", range=100, **keys)


def csv(header=None, **columns):
    return BUSES.assign(**columns).to_csv(index=False, header=header or True)


FORMS = {
    "a row's id": (csv(["time", "vehicle_id", "lat", "lon", "id"], id=ROWS + 900), "'vehicle_id'"),
    "a row's id and no other name": (csv(["time", "bus", "lat", "lon", "id"], id=ROWS), "'bus'"),
    "a trip's id": (
        csv(["time", "bus", "lat", "lon", "trip_id"], trip=ROWS % 3 + 3 * (ROWS // 6)),
        "'bus'",
        "no use",
    ),
    "a name that two share": (
        csv(["time", "mmsi", "lat", "lon", "name"], name=["Ann", "Bo", "Bo"] * 4),
        "'mmsi'",
    ),
    "pandas's index": (BUSES.to_csv(),),
    "degrees as x and y": (csv(["time", "node", "Y", "X"]), "degrees"),
    "prefixed names": (csv(["gps_time", "busId", "gps_lat", "gps_lon"]),),
    "two pairs of names": (
        csv(["time", "node", "gps_lat", "gps_lon", "home_lat", "home_lon"], a=50.0, b=8.0),
        "'gps_lon' and 'gps_lat'",
    ),
    "date and clock": (csv(time=[f"10:0{row // 3}:00" for row in ROWS], date="2024-01-31"),),
    "a column that describes the node": (csv(kind=["bus", "bus", "tram"] * 4),),
    "a speed": (csv(speed=ROWS / 2), "no use"),
    "a repeated time": (csv() + "60,a,50.1011,8.25\n", "first"),
    "a lost fix": (csv() + "70,a,0,0\n", "left out"),
    "an empty fix": (csv() + "70,a,,\n80,b,91,181\n", "left out"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_advice_gives_the_tracks(tracks, form):
    found = tracks(*form)
    assert (found.labels, edges_of(found)) == (("a", "b", "c"), {"a-b": 1})
    assert_allclose(found.timetable.length(np.array(0), np.arange(181.0)), 55.6, rtol=1e-3)


@pytest.mark.parametrize(("rule", "metres"), [("mean", 20), ("first", 10), ("last", 30)])
def test_places_at_one_time_are_merged_as_asked(tracks, rule, metres):
    found = tracks("time,node,x,y\n0,a,0,0\n0,b,10,0\n0,b,30,0\n9,a,0,0\n", rule)
    assert found.timetable.length(np.array(0), np.array(0.0)) == metres


def test_kilometres_become_metres(tracks):
    found = tracks("time,node,x (km),y_km\n0,a,0,0\n0,b,0.03,0.04\n9,b,1,1\n")
    assert found.timetable.length(np.array(0), np.array(0.0)) == pytest.approx(50)


def test_fixed_places_in_degrees_are_asked_about_too(graph):
    places = "id,X,Y\na,8.1234,50.2\nb,8.15,50.25\n"
    assert graph(places, "degrees", source="coordinates").geographic
    assert not graph(places, "metres", source="coordinates").geographic


NS2 = """\
# nodes: 3
$node_(0) set X_ 0.0
$node_(0) set Y_ 0.0
$node_(0) set Z_ 0.0
$node_(1) set X_ 80.0
$node_(1) set Y_ 0.0
$god_ set-dist 0 1 1
$node_(2) set X_ 160.0
$node_(2) set Y_ 0.0
$ns_ at 10.0 "$node_(2) setdest 60.0 0.0 2.0"
"""
BONNMOTION = "0 0 0\n0.0 80.0 0.0 60 80 0\n0 160 0 10 160 0 60 60 0\n"


def places(graph, node, seconds):
    return graph.timetable.paths.points(np.array(node), np.array(seconds, float))[0].tolist()


@pytest.mark.parametrize(
    "content",
    [
        NS2,
        ("a.tcl", NS2.replace("\n", "\r\n").encode("utf-16")),
        BONNMOTION,
        ("a.movements.gz", gzip.compress(BONNMOTION.encode())),
        ("a.movements", "#3D\n0 0 0 1\n0 80 0 1\n0 160 0 1 10 160 0 1 60 60 0 1\n"),
    ],
    ids=range(5),
)
def test_simulators_files(tracks, content):
    found = tracks(content)
    assert (found.links, found.at_start().links, found.timetable.resolution) == (6, 4, 1)
    assert places(found, 2, [0, 10, 40, 60]) == [160, 160, 100, 60]
    assert tracks(content, only_nodes=[2, 0]).labels == ("0", "2")


def test_an_order_of_ns2_ends_the_leg_that_is_under_way(tracks):
    orders = ("20 setdest 200 0 1", "30 setdest 0 0 0", "40 set X_ 500", "40 set Y_ 0")
    orders += ("50 setdest 400 0 10", "55 set X_ 0", "70 setdest 10 0 1")
    lines = ('$ns_ at {} "$node_(2) {}"\n'.format(*order.split(" ", 1)) for order in orders)
    seconds = [20, 30, 39.9, 40, 50, 54, 55, 70, 80]
    right = [140, 150, 150, 500, 500, 460, 0, 0, 10]
    assert places(tracks(NS2 + "".join(lines)), 2, seconds) == pytest.approx(right, abs=1e-3)


@pytest.mark.parametrize(
    ("content", "keys", "cause"),
    [
        (csv(row=ROWS), {"label": "row"}, "each node has one position"),
        (csv(["time", "id", "lat", "lon"], node=ROWS), {}, "each node has one position"),
        (csv(), {"label": "time"}, "'time' would be time and label"),
        (csv(), {"x": "lat", "y": "lat"}, "twice in the coordinates"),
        (csv(), {"repeated": "sum"}, "one of mean, first, last"),
        (NS2 + "$node_(1) fly 3\n", {}, "line 11.*neither"),
        (NS2.replace("$node_(1) set Y_ 0.0", ""), {}, "where node 1 starts"),
        (("a.movements", "0 1 2 3 4\n"), {}, "line 1.*BonnMotion"),
        ('<?xml version="1.0"?>\n<fcd-export>\n', {}, "SUMO files.*xml2csv"),
        ('<?xml version="1.0"?>\n<gpx version="1.1">\n', {}, "GPX files"),
    ],
    ids=range(10),
)
def test_a_reading_that_makes_no_sense_is_refused(tracks, content, keys, cause):
    with pytest.raises(InputError, match=cause):
        tracks(content, **keys)
