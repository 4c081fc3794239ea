"""The event loop of unslotted CSMA/CA, as IEEE 802.15.4 has it.

Numba compiles it. Times are whole nanoseconds, and only + − × ÷ are used, so every processor gives
the same bits. Each radio has one timer, and a tournament tree finds the earliest.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from graphlms.agents.memory import Array
from graphlms.network.links import standard
from graphlms.network.links.channel import Hearing
from graphlms.network.links.csma.rows import DONE, NOBODY, OFFERED, QUEUED

IDLE, BACKING_OFF, TURNING, SENDING, AWAITING_ACK, TURNING_TO_ACK, SENDING_ACK = range(7)
DROPPED, COLLIDED, UNHEARD = range(1, 4)
RADIO = np.dtype(
    [
        (name, float)
        for name in (
            *("state", "timer", "draws", "frame", "tries", "senses", "gap_until", "ack_to"),
            *("power", "signals", "deaf_until", "locked_on", "signal", "since"),
            *("hazard", "last_heard", "last_power", "is_down", "places", "head", "offered", "end"),
            *("sending", "receiving", "joules", "held", "most_held"),
        )
    ]
)
"""`power` is the sum of the `signals` on the air at a radio, and `locked_on` is 1 + the sender that
it follows. Its rows reach from `head` to `end`, and those from `offered` on are not yet due."""
STEPS = 128
"""The entries of the table of hazards for each unit of the signal-to-interference ratio."""
Record = Any
_compiled = njit(cache=True, nogil=True)


class Rules(NamedTuple):
    symbol: float
    """In nanoseconds."""
    header_bytes: float
    ack_bytes: float
    frame_bytes: float
    retries: float


@_compiled
def run_each(
    radios: Array,
    rows: Array,
    keys: Array,
    hearing: Hearing,
    hazards: Array,
    rules: Rules,
    until: float,
) -> None:
    """Take runs × nodes radios up to `until`. `rows` are their messages, by run and sender."""
    last = 0
    for run in range(len(radios)):
        first = last
        while last < len(rows) and rows[last].run == run:
            last += 1
        _run(radios[run], rows[first:last], keys[run], hearing, hazards, rules, until)


@_compiled
def _run(
    radios: Array,
    rows: Array,
    keys: Array,
    hearing: Hearing,
    hazards: Array,
    rules: Rules,
    until: float,
) -> None:
    _resume(radios, rows, hearing)
    timers, tree = np.full(len(radios) + 1, np.inf), np.full(2 * len(radios), len(radios))
    for node in range(len(radios)):
        if radios[node].state == IDLE:
            _next_frame(radios[node], rows, keys[node], rules, -np.inf)
        _reschedule(timers, tree, node, radios[node])
    while timers[tree[1]] < until:
        node = tree[1]
        radio, key = radios[node], keys[node]
        now, state, other = radio.timer, radio.state, node
        if state == IDLE:
            _next_frame(radio, rows, key, rules, now)
        elif state == BACKING_OFF:
            _sense(radio, rows, key, rules, now)
        elif state == AWAITING_ACK:
            _end_try(radio, rows, rules, now, False)
            _next_frame(radio, rows, key, rules, now)
        elif state in (TURNING, TURNING_TO_ACK):
            _begin(radios, node, rows, hearing, hazards, rules, now)
        else:
            _forget(radios, radio, rows)
            _signal(radios, node, hearing, hazards, rules, now, -1)
            radio.deaf_until = now + standard.TURNAROUND * rules.symbol
            if state == SENDING:
                other = _end_frame(radios, node, rows, keys, rules, now)
            else:
                other = _end_ack(radios, node, rows, keys, rules, now)
            for pair in range(hearing.starts[node], hearing.starts[node + 1]):
                listener = radios[hearing.listeners[pair]]
                if listener.locked_on == node + 1:
                    listener.locked_on = 0
        _reschedule(timers, tree, node, radio)
        if other != node:
            _reschedule(timers, tree, other, radios[other])
    for radio in radios:
        _admit(radio, rows, until - 1)


@_compiled
def _resume(radios: Array, rows: Array, hearing: Hearing) -> None:
    """Find each radio's rows, and what it hears now that the nodes may have moved."""
    row = 0
    for node, radio in enumerate(radios):
        radio.head = radio.offered = row
        while row < len(rows) and rows[row].sender == node:
            row += 1
            radio.offered += rows[row - 1].status != OFFERED
        radio.end, radio.power, radio.signals, radio.signal = row, 0, 0, 0
    for node in range(len(radios)):
        if radios[node].state in (SENDING, SENDING_ACK):
            for pair in range(hearing.starts[node], hearing.starts[node + 1]):
                listener = radios[hearing.listeners[pair]]
                listener.power += hearing.power[pair]
                listener.signals += 1
                if listener.locked_on == node + 1:
                    listener.signal = hearing.power[pair]
    for radio in radios:
        if radio.is_down or not radio.signal:
            radio.locked_on = 0


@_compiled
def _reschedule(timers: Array, tree: Array, node: int, radio: Record) -> None:
    """At one moment, frames end first and begin last, so a radio that senses then hears neither."""
    begins, ends = radio.state in (TURNING, TURNING_TO_ACK), radio.state in (SENDING, SENDING_ACK)
    timers[node] = radio.timer + 0.25 * (1 + begins - ends)
    place = len(tree) // 2 + node
    tree[place] = node
    while place > 1:
        one, other = tree[place], tree[place ^ 1]
        is_first = timers[one] < timers[other] or (timers[one] == timers[other] and one < other)
        place //= 2
        tree[place] = one if is_first else other


@_compiled
def _uniform(radio: Record, key: np.uint64) -> float:
    """The radio's next number of SplitMix64."""
    radio.draws += 1
    word = key + np.uint64(radio.draws) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float(word >> np.uint64(32)) * 2.0**-32


@_compiled
def _admit(radio: Record, rows: Array, now: float) -> None:
    """Queue what has been handed over by now. Nothing has left the queue since then."""
    while radio.offered < radio.end and np.rint(rows[int(radio.offered)].ready * 1e9) <= now:
        first, is_full = int(radio.offered), radio.held >= radio.places
        radio.offered += 1 + rows[first].listeners
        for row in range(first, int(radio.offered)):
            rows[row].status, rows[row].overflowed = DONE if is_full else QUEUED, is_full
        radio.held += not is_full
        radio.most_held = max(radio.most_held, radio.held)


@_compiled
def _next_frame(radio: Record, rows: Array, key: np.uint64, rules: Rules, now: float) -> None:
    """Back off for the first frame in the queue, or else wait for a message."""
    _admit(radio, rows, now)
    while radio.head < radio.offered and rows[int(radio.head)].status == DONE:
        radio.head += 1
    if radio.held:
        radio.senses = 0
        _back_off(radio, key, rules, max(now, radio.gap_until))
    else:
        is_any = radio.offered < radio.end
        radio.state = IDLE
        radio.timer = np.rint(rows[int(radio.offered)].ready * 1e9) if is_any else np.inf


@_compiled
def _back_off(radio: Record, key: np.uint64, rules: Rules, now: float) -> None:
    exponent = min(standard.LEAST_EXPONENT + int(radio.senses), standard.GREATEST_EXPONENT)
    units = int(_uniform(radio, key) * (1 << exponent))
    radio.state = BACKING_OFF
    radio.timer = now + (units * standard.BACKOFF_UNIT + standard.SENSING) * rules.symbol


@_compiled
def _sense(radio: Record, rows: Array, key: np.uint64, rules: Rules, now: float) -> None:
    """The air counts as it is at the end of the sensing."""
    radio.senses += 1
    if not (radio.power >= 1 or radio.locked_on or radio.is_down):
        radio.state, radio.timer = TURNING, now + standard.TURNAROUND * rules.symbol
    elif radio.senses < standard.MOST_SENSES and not radio.is_down:
        _back_off(radio, key, rules, now)
    else:
        _close_frame(radio, rows, rules, now, True)
        _next_frame(radio, rows, key, rules, now)


@_compiled
def _addressed(radio: Record, rows: Array) -> range:
    """The rows of the links that the first message in the queue is for."""
    head = int(radio.head)
    return range(head + (rows[head].receiver == NOBODY), head + 1 + int(rows[head].listeners))


@_compiled
def _payload(radio: Record, rows: Array, rules: Rules) -> float:
    return min(rules.frame_bytes, rows[int(radio.head)].size - radio.frame * rules.frame_bytes)


@_compiled
def _nanoseconds(size: float, rules: Rules) -> float:
    return size * standard.SYMBOLS_PER_BYTE * rules.symbol


@_compiled
def _expose(radio: Record, hazards: Array, rules: Rules, now: float) -> None:
    """Add what interference has done to the frame that it follows. A stretch is judged by the
    signals on the air as it ends: when one begins, or the frame or a stronger signal ends."""
    if radio.locked_on and radio.signals > 1 and radio.power > radio.signal:
        place = STEPS * radio.signal / (radio.power - radio.signal)
        if place < len(hazards) - 1:
            below, bits = int(place), 4 * (now - radio.since) / rules.symbol
            slope = hazards[below + 1] - hazards[below]
            radio.hazard += bits * (hazards[below] + slope * (place - below))
    radio.since = now


@_compiled
def _signal(
    radios: Array,
    node: int,
    hearing: Hearing,
    hazards: Array,
    rules: Rules,
    now: float,
    sign: int,
) -> None:
    """A transmission begins or ends at all who hear it."""
    for pair in range(hearing.starts[node], hearing.starts[node + 1]):
        listener, power = radios[hearing.listeners[pair]], hearing.power[pair]
        if sign > 0 or listener.locked_on == node + 1 or power > listener.signal:
            _expose(listener, hazards, rules, now)
        listener.signals += sign
        listener.power = listener.power + sign * power if listener.signals else 0
        listener.last_heard, listener.last_power = node + 1, power
        if sign > 0 and power >= 1:
            _lock(listener, now)


@_compiled
def _lock(radio: Record, now: float) -> None:
    """A radio follows the first frame that it hears, and misses those that begin meanwhile."""
    listens = radio.state in (IDLE, BACKING_OFF, AWAITING_ACK) and now >= radio.deaf_until
    if listens and not (radio.locked_on or radio.is_down):
        radio.locked_on, radio.signal, radio.hazard = radio.last_heard, radio.last_power, 0


@_compiled
def _begin(
    radios: Array,
    node: int,
    rows: Array,
    hearing: Hearing,
    hazards: Array,
    rules: Rules,
    now: float,
) -> None:
    radio = radios[node]
    _forget(radios, radio, rows)
    _signal(radios, node, hearing, hazards, rules, now, 1)
    # A signal below the sensitivity is followed only by whom it is for. The link's loss decides.
    if radio.state == TURNING_TO_ACK:
        radio.state, size = SENDING_ACK, rules.ack_bytes
        if radios[int(radio.ack_to)].last_heard == node + 1:
            _lock(radios[int(radio.ack_to)], now)
    else:
        radio.state, size = SENDING, _payload(radio, rows, rules) + rules.header_bytes
        for row in _addressed(radio, rows):
            receiver = radios[int(rows[row].receiver)]
            if receiver.last_heard == node + 1:
                _lock(receiver, now)
    radio.timer = now + _nanoseconds(size, rules)


@_compiled
def _forget(radios: Array, radio: Record, rows: Array) -> None:
    """Clear `last_heard` at whom the radio addresses, to see then whether its signal gets there."""
    if radio.state in (TURNING_TO_ACK, SENDING_ACK):
        radios[int(radio.ack_to)].last_heard = 0
    else:
        for row in _addressed(radio, rows):
            radios[int(rows[row].receiver)].last_heard = 0


@_compiled
def _makes_out(listener: Record, node: int, radio: Record, key: np.uint64) -> bool:
    """Whether it followed the frame, and no bit was spoilt: the chance of that is exp(−hazard)."""
    if listener.locked_on != node + 1 or not listener.hazard:
        return listener.locked_on == node + 1
    chance = max(0.0, 1 - listener.hazard * 2.0**-16)
    for _ in range(16):
        chance *= chance
    return _uniform(radio, key) < chance


@_compiled
def _end_frame(radios: Array, node: int, rows: Array, keys: Array, rules: Rules, now: float) -> int:
    """Returns the node that must acknowledge it, or else its sender."""
    radio, key, other = radios[node], keys[node], node
    head, payload = rows[int(radio.head)], _payload(radio, rows, rules)
    size, wants_ack = payload + rules.header_bytes, rules.retries and head.receiver != NOBODY
    head.transmissions += 1
    head.resends += radio.tries > 0
    head.resent_bytes += payload * (radio.tries > 0)
    head.sent_bytes += payload * (radio.tries == 0)
    radio.sending += _nanoseconds(size, rules)
    radio.joules += head.price * size
    for place in _addressed(radio, rows):
        row = rows[place]
        receiver = radios[int(row.receiver)]
        if receiver.locked_on == node + 1:
            row.heard_bytes += size
            receiver.receiving += _nanoseconds(size, rules)
        if receiver.last_heard != node + 1 or (row.loss and _uniform(radio, key) < row.loss):
            _count(row, DROPPED, 1)
        elif receiver.is_down:
            _count(row, UNHEARD, 1)
        elif not _makes_out(receiver, node, radio, key):
            _count(row, COLLIDED, 1)
        else:
            row.delivered += 1
            row.received_bytes += payload
            is_last = (radio.frame + 1) * rules.frame_bytes >= head.size
            if is_last and not (row.has_frame or row.lost_by):
                row.arrival = now * 1e-9 + row.lag
            row.has_frame = True
            if wants_ack:
                other = int(row.receiver)
                _acknowledge(receiver, radio, row, rows, rules, now)
    radio.tries += 1
    if wants_ack:
        wait = (standard.BACKOFF_UNIT + standard.TURNAROUND) * rules.symbol
        radio.state, radio.timer = AWAITING_ACK, now + wait + _nanoseconds(rules.ack_bytes, rules)
    else:
        _end_try(radio, rows, rules, now, True)
        _next_frame(radio, rows, key, rules, now)
    return other


@_compiled
def _acknowledge(
    receiver: Record, sender: Record, row: Record, rows: Array, rules: Rules, now: float
) -> None:
    """The receiver drops what it was doing, and backs off anew afterwards."""
    if receiver.state == AWAITING_ACK:
        _end_try(receiver, rows, rules, now, False)
    receiver.state, receiver.timer = TURNING_TO_ACK, now + standard.TURNAROUND * rules.symbol
    receiver.ack_to = row.sender
    row.acks += 1
    receiver.sending += _nanoseconds(rules.ack_bytes, rules)
    receiver.joules += row.price * rules.ack_bytes
    sender.receiving += _nanoseconds(rules.ack_bytes, rules)


@_compiled
def _end_ack(radios: Array, node: int, rows: Array, keys: Array, rules: Rules, now: float) -> int:
    """Returns the node that it was for."""
    radio, other = radios[node], int(radios[node].ack_to)
    sender = radios[other]
    if sender.state == AWAITING_ACK and _makes_out(sender, node, radio, keys[node]):
        loss = rows[int(sender.head)].ack_loss
        if not (loss and _uniform(radio, keys[node]) < loss):
            _end_try(sender, rows, rules, now, True)
            _next_frame(sender, rows, keys[other], rules, now)
    _next_frame(radio, rows, keys[node], rules, now)
    return other


@_compiled
def _end_try(radio: Record, rows: Array, rules: Rules, now: float, is_through: bool) -> None:
    if is_through:
        is_long = _payload(radio, rows, rules) + rules.header_bytes > standard.SHORT_FRAME
        gap = standard.LONG_GAP if is_long else standard.SHORT_GAP
        radio.gap_until = now + gap * rules.symbol
    if is_through or radio.tries > rules.retries:
        _close_frame(radio, rows, rules, now, False)


@_compiled
def _close_frame(radio: Record, rows: Array, rules: Rules, now: float, gives_up: bool) -> None:
    """Go on to the next frame. A frame that is given up takes the rest of its message with it.

    A message counts once, and once more for each resend. So each frame takes one of its tries off
    the counts, and the message puts one back.
    """
    head = int(radio.head)
    is_last = gives_up or (radio.frame + 1) * rules.frame_bytes >= rows[head].size
    for place in _addressed(radio, rows):
        row = rows[place]
        if row.has_frame:
            row.delivered -= 1
        elif radio.tries:
            _count(row, row.cause, -1)
            row.lost_by = row.lost_by or row.cause
        row.has_frame, row.given_up = False, gives_up
        if is_last and row.arrival:
            row.delivered += 1
        elif is_last:  # copies of the frames of a message that never came count as lost with it
            _count(row, row.lost_by or COLLIDED, (row.lost_by > 0) + row.delivered)
            row.delivered = 0
    radio.frame, radio.tries = 0 if is_last else radio.frame + 1, 0
    if is_last:
        _admit(radio, rows, now)
        radio.held -= 1
        for place in range(head, head + 1 + int(rows[head].listeners)):
            rows[place].status = DONE


@_compiled
def _count(row: Record, cause: float, tries: float) -> None:
    row.cause = cause
    row.dropped += tries * (cause == DROPPED)
    row.collided += tries * (cause == COLLIDED)
    row.unheard += tries * (cause == UNHEARD)
