"""Messages and bytes, and the accuracy that they buy."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from graphlms.analysis.report import parts, plots_costs
from graphlms.analysis.report.page import Block, Plot, Row, Table
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import Entry
from graphlms.analysis.results.units import amount, duration, energy, number, percent, size
from graphlms.analysis.results.wording import sentences

TRACE_ROWS = 20
_MESSAGES = {
    "sent": "Sent",
    "delivered": "Delivered",
    "dropped": "Dropped",
    "collided": "Collided",
    "unheard": "Unheard",
    "unfinished": "Unfinished",
    "resends": "Resends",
    "acks": "Acks",
    "late": "Late",
    "duplicated": "Duplicated",
    "rejected": "Rejected",
    "overflowed": "Overflowed",
    "given_up": "Given up",
}
_STATES = {
    "sending_energy_j": "Sending",
    "receiving_energy_j": "Receiving",
    "listening_energy_j": "Listening",
    "sleep_energy_j": "Asleep",
    "compute_energy_j": "Computing",
    "idle_energy_j": "Idling",
}
_TIMES = {"sent_s": "Sent (s)", "arrived_s": "Arrived (s)"}


def traffic(run: Run) -> Iterator[Block]:
    if not run.has_traffic:
        return
    is_broadcast = run.summary["medium"] == "broadcast"
    counts = [entry.facts["messages"] for entry in run.senders]
    has_frames = any(count["transmissions"] > count["sent"] for count in counts)
    heads = _MESSAGES | ({"transmissions": "Frames"} if is_broadcast or has_frames else {})
    used = [key for key in heads if any(count.get(key) for count in counts)]
    yield Table(
        [
            {"Algorithm": entry.label}
            | {heads[key]: amount(count.get(key)) for key in used}
            | _delivery(entry)
            for entry, count in zip(run.senders, counts, strict=True)
        ],
        sentences(
            "Messages in one run, averaged over the runs.",
            len(used) > 2 + ("transmissions" in used)
            and "Each one sent, resends included, is delivered, dropped by its link, unheard "
            "by a node that is down, or unfinished: still on its way at the end.",
            "collided" in used and "Or it collided: its receiver was sending, or heard another.",
            "given_up" in used and "A try that is given up never found the air free.",
            "overflowed" in used and "One that overflowed its queue was never sent.",
            is_broadcast and "One broadcast is a message to each neighbour.",
            has_frames and "A long message goes as several frames, and needs them all.",
            "delivery" in run.senders[0].facts
            and "The delivery is the share of the steps' messages that ever arrive.",
            any(entry.facts.get("delay_s") for entry in run.senders)
            and "The delay is their mean time from the end of the step.",
        ),
    )
    kinds = {
        key: head
        for key, head in plots_costs.BYTE_KINDS.items()
        if any(entry.facts[key] for entry in run.senders)
    } | {"payload_bytes": "Payload", "total_bytes": "Total"}
    yield Table(
        [
            {"Algorithm": entry.label} | {kinds[key]: size(entry.facts[key]) for key in kinds}
            for entry in run.senders
        ],
        "Bytes in one run, as encoded. Payload is all but headers and acknowledgements.",
    )


def _delivery(entry: Entry) -> Row:
    facts = entry.facts
    shown = {"Delivery": percent(facts["delivery"])} if "delivery" in facts else {}
    return shown | ({"Delay": duration(facts["delay_s"])} if facts.get("delay_s") else {})


def energy_by_state(run: Run) -> Iterator[Block]:
    spenders = [e for e in run.drawn if e.facts.get("sending_energy_j") and e.facts["energy_j"]]
    if not spenders:
        return
    joules = pd.DataFrame([{s: e.facts[key] for key, s in _STATES.items()} for e in spenders])
    shares = joules.loc[:, joules.any()].div(joules.sum(axis=1), axis=0)
    yield Table(
        [
            {"Algorithm": entry.label, "Energy": energy(entry.facts["energy_j"])}
            | {str(state): percent(share) for state, share in row.items()}
            for entry, row in zip(spenders, shares.to_dict("records"), strict=True)
        ],
        sentences(
            "The energy of one whole run, by what the nodes were doing.",
            "Listening" in shares and "A radio listens while it is on and nothing comes for it.",
            run.left_out,
        ),
        title="Where the energy went",
    )


def costs(run: Run) -> Iterator[Block]:
    if not run.has_traffic:
        return
    if not run.leads_with_costs:
        yield from parts.target_table(run.entries)
    yield from parts.spending_plots(run.drawn, run.left_out, run.summary["target"])
    groups: dict[str, list[Entry]] = {entry.label: [entry] for entry in run.drawn}
    yield from parts.pareto_plot(groups, run.left_out)
    draw = partial(plots_costs.bytes_by_kind, run.senders)
    yield Plot("bytes", draw, "What the bytes are spent on.")


def trace(run: Run) -> Iterator[Block]:
    if "trace" not in run.result.tables:
        return
    trace = run.result.trace
    if trace.empty:
        yield "No message passed the traced nodes in those iterations."
    yield Table(
        [
            {str(key).capitalize(): str(value) for key, value in row.items() if key not in _TIMES}
            | {head: number(row.get(key), ".6f") for key, head in _TIMES.items()}
            for row in trace.head(TRACE_ROWS).to_dict("records")
        ],
        f"Messages to and from the traced nodes in the first run. All {len(trace):,} are in "
        "trace.csv.",
        text=("Algorithm", "Sender", "Receiver", "Fate"),
    )
