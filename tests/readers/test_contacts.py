"""Every column of a trace is accounted for, and contacts last as long as the file says."""

import numpy as np
import pandas as pd
import pytest

from graphlms import InputError, Scenario
from graphlms.readers import questions
from graphlms.readers.targets import link_ids

CONTACTS = [(0, 1, 0, 100), (1, 2, 10, 300), (2, 3, 120, 400), (0, 1, 200, 250)]
DAY = pd.Timestamp("2024-01-31 23:58")


@pytest.fixture
def trace(graph):
    return lambda *given, **keys: graph(*given, source="trace", **keys)


def over_time(graph, what, sender, receiver, seconds):
    ends = (np.array([graph.index[str(end)]]) for end in (sender, receiver))
    return getattr(graph.timetable, what)(link_ids(graph, *ends), np.array(seconds, float)).tolist()


def spans(header, row):
    def cells(i, j, t, u):
        dates = [DAY + pd.Timedelta(seconds=seconds) for seconds in (t, u)]
        return row.format(i=i, j=j, t=t, u=u, d=u - t, m=t / 60, T=dates[0], U=dates[1])

    return header + "".join(f"{cells(*contact)}\n" for contact in CONTACTS)


def events(header, row, words=("up", "down")):
    rows = [(t, i, j, words[0]) for i, j, t, _ in CONTACTS]
    rows += [(u, j, i, words[1]) for i, j, _, u in CONTACTS]
    return header + "".join(f"{row.format(*cells)}\n" for cells in sorted(rows))


FORMS = {
    "events": (events("time,source,target,event\n", "{},{},{},{}"),),
    "events without a header": (events("", "{} {} {} {}", ("Connect", "Disconnect")),),
    "events as flags": (events("t,i,j,on\n", "{},{},{},{}", (True, False)), "up or down"),
    "events as digits": (events("", "{},{},{},{}", (1, 0)), "up or down"),
    "ONE": (events("", "{}.00 CONN {} {} {}"),),
    "ONE with messages": (events("", "{} CONN {} {} {} bt") + "400 C M1 0 1 5000 20\n",),
    "start and end": (spans("source,target,start,end\n", "{i},{j},{t},{u}"),),
    "dates": (spans("time,source,target,end\n", "{T},{i},{j},{U}"),),
    "date and clock": (spans("date,time,i,j,duration\n", "{T:%F},{T:%T},{i},{j},{d}"),),
    "milliseconds": (spans("start_ms,end,u,v\n", "{t}000,{u}000,{i},{j}"),),
    "a row of units": (spans("start,end,u,v\n[min],[s],,\n", "{m},{u},{i},{j}"),),
    "units in the cells": (spans("time,i,j,duration\n", "{t},{i},{j},{d} s"), "a unit"),
    "other names": (spans("i,j,von,bis\n", "{i},{j},{t},{u}"), "column 'von'", "contact ends"),
    "no header": (spans("", "{i} {j} {t} {u}"), "column 3, and the nodes are 1", "contact ends"),
    "times first": (
        spans("", "{t} {u} n{i} n{j}").replace("n", ""),
        "time is column 1",
        "contact ends",
    ),
    "two pairs of names": (
        spans("node1,node2,from,to\n", "{i},{j},{t},{u}"),
        "column 'from', and the nodes are 'node1'",
        "contact ends",
    ),
    "a signal's strength": (spans("i,j,start,end,rssi\n", "{i},{j},{t},{u},-7{i}"), "no use"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_contacts_last_from_their_start_to_their_end(trace, form):
    found = trace(*form)
    assert (found.labels, found.links) == (("0", "1", "2", "3"), 6)
    assert (found.timetable.duration, found.timetable.resolution) == (400, 10)
    for i, j in ((0, 1), (2, 1), (2, 3)):
        own = [(t, u) for *ends, t, u in CONTACTS if {*ends} == {i, j}]
        right = [any(t <= now < u for t, u in own) for now in range(410)]
        assert over_time(found, "exists", i, j, range(410)) == right


def test_contacts_may_overlap_or_never_end(trace):
    nested = trace("i,j,start,end\na,b,0,90\nb,a,10,20\na,b,90,95\na,c,5,5\n")
    assert over_time(nested, "exists", "a", "b", [0, 30, 90, 95]) == [True, True, True, False]
    assert nested.links == 2
    open_ended = trace("0 a b up\n5 a c down\n10 a b up\n20 b c up\n30 b c down\n")
    assert over_time(open_ended, "exists", "a", "b", [0, 10, 29]) == [True] * 3
    assert open_ended.links == 4


@pytest.mark.parametrize(
    ("name", "words", "cases"),
    [
        ("received", (True, False), []),
        ("received", (1, 0), []),
        ("lost", ("no", "yes"), ["is lost"]),
        ("status", ("OK", "lost"), ["arrives"]),
    ],
)
def test_rows_that_were_not_received_deliver_nothing(trace, name, words, cases):
    rows = (f"{t},a,b,{words[t % 2]}\n{t},b,a,{words[1]}\n" for t in range(4))
    found = trace(f"time,src,dst,{name}\n{''.join(rows)}", *cases)
    assert over_time(found, "delivery", "a", "b", range(4)) == [1, 0, 1, 0]
    assert over_time(found, "delivery", "b", "a", range(4)) == [0] * 4


@pytest.mark.parametrize(
    "form",
    [
        ("source,target,pdr\n1,2,0.9\n2,1,0.8\n2,3,0.5\n",),
        ("1 1 0.0\n1 2 0.9\n2 1 0.8\n2 3 0.5\n",),
        ("1 2 90\n2 1 80\n2 3 50\n", "column 3 is the share", "percentages"),
        ("src,dst,metres,prr\n1,2,5,0.9\n2,1,5,0.8\n2,3,9,0.5\n", "no use"),
        ("src,dst,quality\n1,2,0.9\n2,1,0.8\n2,3,0.5\n", "'quality' is the share"),
    ],
)
def test_links_of_fixed_delivery_set_no_pace(trace, form):
    found = trace(*form)
    assert (found.nodes, found.links, found.timetable.duration) == (3, 3, np.inf)
    assert over_time(found, "delivery", 2, 1, [0, 1e9]) == [0.8, 0.8]


def test_a_fixed_delivery_loses_that_share_of_a_run(inline, write):
    graph = {"trace": write("source,target,pdr\na,b,0.9\nb,a,0.5\n")}
    result = inline.run(Scenario(graph=graph, data={"problem": "average"}, iterations=600))
    (facts,) = result.summary["algorithms"].values()
    assert facts["messages"]["delivered"] / 1200 == pytest.approx(0.7, abs=0.04)


def test_words_that_describe_a_node_need_no_key(trace):
    rows = "".join(f"{t} {t % 2} {2 + t % 3} {'AB'[t % 2]} {'CCD'[t % 3]}\n" for t in range(20, 32))
    assert trace(rows).nodes == 5
    with pytest.raises(InputError, match="what the column 4 should be used for"):
        trace(rows.replace("B", "A", 1))


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        ("source,target,pdr\na,b,0.9\n", {"time": "pdr"}, "'pdr' would be time and delivery"),
        ("t,i,j,pdr\n1,a,b,0.9\n", {"time": 4, "delivery": 4}, "'pdr' would be time and delivery"),
        ("t,i,j\n1,a,b\n2,b,c\n", {"ends": [2, 2]}, "twice in ends"),
        ("i,j,start,end\na,b,5,1\n", {}, "line 2, column 'end': the contact ends before"),
        ("t,i,j,e\n1,a,b,up\n2,a,b,2\n", {"event": "e"}, "'2' is neither up nor down"),
        ("t,i,j,e\n1,a,b,up\n2,a,b,dwon\n3,a,b,up\n4,a,b,down\n", {}, "line 3.*'dwon' is neither"),
        ("t,i,j,status\n1,a,b,lost\n2,a,b,lost\n", {}, "what the column 'status'"),
        ("t,i,j\n,a,b\n2,a,b\n3,a,b\n", {}, "line 2, column 't': the time is empty"),
        ("t,i,j,unit\n1,a,b,ms\n2,a,b,ms\n", {}, "what the column 'unit'"),
        ("source,target,kind\na,b,x\nb,c,y\n", {}, "goes in `file`"),
        ('{"t": 1, "i": 2, "j": 3}\n{"t": 2, "i": 2, "j": 3}\n', {}, "JSON files are not read"),
    ],
)
def test_a_reading_that_makes_no_sense_is_refused(trace, text, keys, cause):
    with pytest.raises(InputError, match=cause):
        trace(text, **keys)


def test_only_answers_that_work_are_offered_with_what_they_give(trace):
    with pytest.raises(InputError) as question:
        trace("t,i,j,x\n1000,a,b,300\n1020,b,c,500\n")
    assert "until" not in str(question.value)  # the contacts would end before they begin
    assert 'duration = "x"\n  That gives 3 nodes, 2 edges, 1 component, over 520 s' in str(
        question.value
    )


def test_if_no_answer_works_the_obstacle_is_named(trace):
    with pytest.raises(InputError, match=r"No key makes it readable. With .*no row links two"):
        trace("t,i,j,rssi\n1,a,a,-70\n2,a,a,-60\n")


def test_a_slow_file_is_not_read_again_and_again(trace, monkeypatch):
    monkeypatch.setattr(questions, "TRIAL_SECONDS", 0)
    with pytest.raises(InputError, match=r'ignore = \["rssi"\]\n  That was not tried'):
        trace("t,i,j,rssi\n1,a,b,-70\n2,a,b,-60\n")
