"""A graph and its timetable from a trace."""

from dataclasses import replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, check_size
from graphlms.network.graphs.steps import DIGITS, Steps
from graphlms.network.graphs.timetable import Constants, Timetable
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.graphs.traces import EVERY_CHANNEL, Observations, read_trace
from graphlms.readers.labels import counted, only_nodes
from graphlms.readers.questions import Question
from graphlms.readers.targets import link_ends, link_ids


def measured_graph(settings: GraphSettings) -> Graph:
    """Every link that the trace ever has, with weight 1."""
    assert settings.trace
    trace = read_trace(settings.trace, settings)
    check_size(trace.name, len(trace.labels))
    ends, rows = np.array([trace.senders, trace.receivers]), np.arange(len(trace.seconds))
    if not _is_directed(trace, settings):
        ends, rows = np.hstack([ends, ends[::-1]]), np.tile(rows, 2)
    taken = np.array(only_nodes(trace.labels, settings.only_nodes, trace.name))
    labels = [label for label, is_taken in zip(trace.labels, taken, strict=True) if is_taken]
    if not taken.all():
        trace.notes.append(f"took {len(labels):,} of its {len(taken):,} nodes")
    kept = _kept(trace, ends, rows, taken[ends].all(axis=0), bool(settings.two_way))
    ends, rows = (taken.cumsum() - 1)[ends[:, kept]], rows[kept]
    graph = Graph.from_edges(len(labels), ends.T, directed=True)
    links, count = link_ids(graph, *ends), len(np.unique(rows))
    constants = Constants.of_links(graph.exists, *link_ends(graph))
    timetable = Timetable(constants, trace.duration, trace.resolution, bool(settings.repeat))
    is_fixed = trace.duration == np.inf
    span = (
        "without times, so the links never change" if is_fixed else f"over {trace.duration:,.10g} s"
    )
    if trace.delivery is None:
        contacts = _contacts(constants.id, links, trace.seconds[rows], trace.until[rows])
        timetable = replace(timetable, contacts=contacts)
        lengths = np.round(trace.until - trace.seconds, DIGITS)[rows]
        each = " to ".join(dict.fromkeys(f"{x:,.6g}" for x in (lengths.min(), lengths.max())))
        note = f"{counted(count, 'contact')} of {each} s each {span}"
        after = "there is no contact"
    else:
        changes = _mean_of_channels(trace, rows, links)
        timetable = replace(timetable, measured=_steps(constants.id[~constants.exists], *changes))
        note = f"{counted(count, 'measurement')} of delivery {span}"
        if (count := trace.channel_count) > 1:
            which = f"all {count} channels" if trace.is_k7 else f"its channels, of up to {count}"
            note += f"; a link delivers at the mean of {which}"
        after = "the last values hold"
    note += f"; after that {'the trace starts again' if settings.repeat else after}" * (
        not is_fixed
    )
    return replace(graph, labels=tuple(labels), timetable=timetable, notes=(*trace.notes, note))


def _kept(trace: Observations, ends: Array, rows: Array, among: Array, two_way: bool) -> Array:
    """Which of the `rows` belong to a link of the graph. `among` marks those of the nodes taken."""
    forth, back = (one * len(trace.labels) + other for one, other in (ends, ends[::-1]))
    heard = forth[among if trace.delivery is None else among & (trace.delivery[rows] > 0)]
    if not len(heard):
        within = "" if among.all() else " among only_nodes"
        raise InputError(f"{trace.name}: no link{within} ever delivers a message")
    kept = np.isin(forth, heard) if trace.is_k7 or two_way else among
    if two_way:
        one_way = kept & ~np.isin(back, heard)
        if not (kept := kept & ~one_way).any():
            raise InputError(f"{trace.name}: two_way is set, but no pair is linked both ways")
        links = counted(len(np.unique(forth[one_way])), "link")
        trace.notes.append(f"left out {links} without a way back")
    return kept


def _is_directed(trace: Observations, settings: GraphSettings) -> bool:
    if settings.directed is not None or trace.delivery is None:
        return bool(settings.directed)
    count = len(trace.labels)
    forth, back = trace.senders * count + trace.receivers, trace.receivers * count + trace.senders
    if not trace.is_k7 and not np.isin(back, forth).any():
        raise Question(
            f"{trace.name}: no pair of nodes is listed in both directions",
            {
                "each row holds for both directions": {"directed": False},
                "the links go one way only": {"directed": True},
            },
        )
    return True


def _steps(absent: Array, links: Array, seconds: Array, values: Array) -> Steps:
    """The `absent` links begin with the value 0."""
    links = np.append(absent, links)
    seconds = np.append(np.full(len(absent), -np.inf), seconds)
    order = np.lexsort((seconds, links))
    return Steps.of(links[order], seconds[order], np.pad(values, (len(absent), 0))[order])


def _contacts(every: Array, links: Array, starts: Array, stops: Array) -> Steps:
    """Contacts that touch or overlap become one."""
    links, seconds = np.tile(links, 2), np.append(starts, stops)
    order = np.lexsort((seconds, links))  # at one time, starts stay ahead of stops
    is_linked = np.repeat([1, -1], len(starts))[order].cumsum() > 0
    changes = is_linked != np.roll(is_linked, 1)
    return _steps(every, links[order][changes], seconds[order][changes], is_linked[changes])


def _mean_of_channels(trace: Observations, rows: Array, links: Array) -> tuple[Array, Array, Array]:
    """The links, the times at which they were measured, and their deliveries from then on."""
    assert trace.delivery is not None
    channels, seconds, delivery = trace.channels[rows], trace.seconds[rows], trace.delivery[rows]
    at_links, at_seconds, _ = _mean_of_repeats(links, seconds, delivery)
    times, time_ids = np.unique(seconds, return_inverse=True)
    measurements = links.astype(np.int64) * len(times) + time_ids
    total, count = np.zeros((2, len(at_links)))
    named = channels.max() + 1
    # The last turn stands for all the channels that no row names.
    for channel, copies in enumerate([1] * named + [trace.channel_count - named]):
        own = channels == channel
        own |= (channels == EVERY_CHANNEL) & ~np.isin(measurements, measurements[own])
        if not own.any():
            continue
        steps = Steps.of(*_mean_of_repeats(links[own], seconds[own], delivery[own]))
        is_measured = np.isin(at_links, links[own])
        total[is_measured] += copies * steps.at(at_links[is_measured], at_seconds[is_measured])
        count += copies * is_measured
    # K7 has no row where nothing was received, so a channel without one counts as dead.
    return at_links, at_seconds, total / (trace.channel_count if trace.is_k7 else count)


def _mean_of_repeats(links: Array, seconds: Array, values: Array) -> tuple[Array, Array, Array]:
    order = np.lexsort((values, seconds, links))
    links, seconds = links[order], seconds[order]
    is_first = np.append(True, (np.diff(links) != 0) | (np.diff(seconds) != 0))
    group = is_first.cumsum() - 1
    return (
        links[is_first],
        seconds[is_first],
        np.bincount(group, values[order]) / np.bincount(group),
    )
