"""Messages and bytes, and the accuracy that they buy."""

from collections.abc import Iterator
from functools import partial

from graphlms.analysis.report import parts, plots_costs
from graphlms.analysis.report.page import Block, Plot, Table, sentences
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import Entry
from graphlms.analysis.results.units import amount, number, size

TRACE_ROWS = 20
_MESSAGES = {
    "sent": "Sent",
    "delivered": "Delivered",
    "dropped": "Dropped",
    "unheard": "Unheard",
    "unfinished": "Unfinished",
    "resends": "Resends",
    "acks": "Acks",
    "late": "Late",
    "duplicated": "Duplicated",
    "rejected": "Rejected",
    "overflowed": "Overflowed",
}
_TIMES = {"sent_s": "Sent (s)", "arrived_s": "Arrived (s)"}


def traffic(run: Run) -> Iterator[Block]:
    if not run.has_traffic:
        return
    is_broadcast = run.summary["medium"] == "broadcast"
    heads = _MESSAGES | ({"transmissions": "Transmissions"} if is_broadcast else {})
    counts = [entry.facts["messages"] for entry in run.senders]
    used = [key for key in heads if any(count.get(key) for count in counts)]
    yield Table(
        [
            {"Algorithm": entry.label} | {heads[key]: amount(count[key]) for key in used}
            for entry, count in zip(run.senders, counts, strict=True)
        ],
        sentences(
            "Messages in one run, averaged over the runs.",
            len(used) > 2 + is_broadcast
            and "Each one sent, resends included, is delivered, dropped by its link, unheard "
            "by a node that is down, or unfinished: still on its way at the end.",
            "overflowed" in used and "One that overflowed its queue was never sent.",
            is_broadcast and "One broadcast transmission is a message to each neighbour.",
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


def costs(run: Run) -> Iterator[Block]:
    if not run.has_traffic:
        return
    first = run.entries[0]
    if run.summary["target"] is not None:
        yield Table(
            [{"Algorithm": entry.label} | parts.to_target(entry) for entry in run.entries],
            parts.target_caption(first),
            title=f"To reach {parts.target_phrase(first)}",
        )
    elif note := run.summary.get("target_note"):
        yield f"There is no target to count the costs up to: {note}."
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
