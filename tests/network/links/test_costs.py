"""The ledger counts what the real encoding sends."""

import numpy as np
import pytest
from settings_to_try import ENCODINGS

from graphlms import Scenario
from graphlms.agents.messages.formats import Field
from graphlms.network.engine.loop import RoundLoop
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.sizing import Sizing


def pack(fields, codes):
    """Real bytes: the fields bit to bit, the last byte padded."""
    numbers = [(field, n) for field, rows in fields for n in field.to_bits(codes[rows])]
    bits = "".join(format(int(number), f"0{field.bits}b") for field, number in numbers)
    return np.packbits([int(bit) for bit in bits]).tobytes() if bits else b""


def unpack(fields, message, size):
    bits, codes = "".join(format(byte, "08b") for byte in message), np.zeros(size)
    for field, rows in fields:
        for row in range(rows.start, rows.stop):
            number, bits = int(bits[: field.bits], 2), bits[field.bits :]
            codes[row] = field.from_bits(np.array([number], np.uint64))[0]
    return codes


def test_the_plain_message(inline, small):
    result = inline.run(small, algorithm=[{"trust": "principal"}, {"trust": "nobody"}])
    messages, facts = result.summary["links"] * 100, result.summary["algorithms"]
    assert facts["principal"]["messages"]["sent"] == facts["nobody"]["messages"]["sent"] == messages
    assert facts["principal"]["payload_bytes"] == 40 * messages
    assert facts["principal"]["estimate_bytes"] == 24 * messages
    assert facts["nobody"]["payload_bytes"] == facts["nobody"]["signal_bytes"] == 16 * messages


@pytest.mark.parametrize("encoding", [{}, *ENCODINGS.values()], ids=["plain", *ENCODINGS])
def test_the_ledger_charges_what_packing_takes(inline, encoding):
    """Packs each message as it is sent. The bytes must hold all that the receiver is given."""
    scenario = Scenario(
        iterations=70,
        graph={"kind": "ring", "nodes": 4},
        algorithm=[{"trust": "auto", "signals": encoding, "estimates": encoding}],
    )
    job = prepare(scenario).job
    loop, packed = RoundLoop(job.experiment, job.topology, job.problem), []
    (stepper,) = loop.steppers

    def listen_in(iteration):
        for pipeline in stepper.ledgers[0].messages[0].pipelines:
            fields, now = pipeline.stream.layout_at(iteration), range(iteration, iteration + 1)
            addressed = np.broadcast_to(pipeline.flags(now, outgoing=True), (1, 2, 4))[0]
            for node, codes in enumerate(pipeline.out.T if fields else []):
                message = pack(fields, codes)
                assert (unpack(fields, message, len(codes)) == codes).all()
                packed.append(len(message) * addressed[:, node].sum())

    for iteration in range(70):
        loop.advance(iteration, iteration + 1, lambda _, at=iteration: listen_in(at))
    assert inline.run(scenario).algorithms.payload_bytes["auto"] == sum(packed)


@pytest.mark.parametrize("format", ["float32", "float16", "bfloat16", 5])
def test_formats_round_and_saturate(format):
    field, values = Field(3, format), np.array([1.3, 7.0, 1e300])
    fitted = field.fit(values)
    assert np.isfinite(fitted).all()
    assert fitted[0] != 1.3
    assert fitted[:2] == pytest.approx([1.3, 7], abs=0.3 + 1e-9 if format == 5 else 0.01)
    assert (field.fit(fitted) == fitted).all()


@pytest.mark.parametrize("medium", ["unicast", "broadcast"])
def test_check_predicts_the_traffic(inline, small, medium):
    algorithms = [
        {"name": name, "trust": "principal", "signals": encoding, "estimates": encoding}
        for name, encoding in ENCODINGS.items()
    ]
    scenario = Scenario(small, algorithm=[*algorithms, {"trust": "auto"}], links={"medium": medium})
    measured = inline.run(scenario).algorithms
    predictions = Sizing(prepare(scenario).job).traffic()
    assert sum(predicted.is_exact for predicted in predictions) >= 7
    for predicted, (_, row) in zip(predictions, measured.iterrows(), strict=True):
        for bound, actual in (
            (predicted.payload_bytes, row["payload_bytes"]),
            (predicted.messages, row["messages.sent"]),
        ):
            assert actual == bound if predicted.is_exact else actual <= bound


@pytest.fixture
def worked_example(tmp_path):
    """That of docs/message-costs.md: a — b — c, 10 m and 20 m apart, for 100 iterations."""
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    (tmp_path / "places.csv").write_text("node,x,y\na,0,0\nb,10,0\nc,30,0\n")
    return Scenario(
        iterations=100,
        graph={"file": tmp_path / "edges.csv", "coordinates": tmp_path / "places.csv"},
        algorithm=[{"trust": "principal"}],
        links={"header_bytes": 10},
    )


def test_unicast_by_hand(inline, worked_example):
    result = inline.run(worked_example)
    facts = result.summary["algorithms"]["principal"]
    assert (facts["payload_bytes"], facts["header_bytes"]) == (16_000, 4_000)
    bits = 100 * 50 * 8
    assert facts["energy_j"] == pytest.approx(bits * (8 * 50e-9 + 100e-12 * 2 * (100 + 400)))
    assert result.nodes.total_bytes.tolist() == [5_000, 10_000, 5_000]
    assert result.nodes.energy_j[0] == pytest.approx(bits * (2 * 50e-9 + 100e-12 * 100))


def test_broadcast_by_hand(inline, worked_example):
    result = inline.run(worked_example, set={"links.medium": "broadcast"})
    facts = result.summary["algorithms"]["principal"]
    assert (facts["messages"]["transmissions"], facts["messages"]["sent"]) == (300, 400)
    assert facts["total_bytes"] == 15_000
    assert facts["energy_j"] == pytest.approx(40_000 * (7 * 50e-9 + 100e-12 * (100 + 400 + 400)))


def test_resends_and_acknowledgements_by_hand(inline, worked_example):
    """a to b is cut. So a always resends in vain, and b resends since a's answers are lost."""
    fault = {"kind": "partition", "links": [["a", "b"]], "one_way": True}
    result = inline.run(worked_example, fault=[fault], set={"links.retries": 2})
    links = result.links.set_index(["sender", "receiver"])[["sent", "delivered", "acks"]]
    assert links.loc["a", "b"].tolist() == [300, 0, 0]
    assert links.loc["b", "a"].tolist() == [300, 300, 300]
    assert links.loc["b", "c"].tolist() == [100, 100, 100]
    facts = result.summary["algorithms"]["principal"]
    assert (facts["resent_bytes"], facts["ack_bytes"]) == (400 * 40, 500 * 5)
    assert facts["total_bytes"] == 800 * 50 + 500 * 5
    for table in (result.nodes, result.links, result.traffic):
        assert table.total_bytes.sum() == facts["total_bytes"]
        assert table.energy_j.sum() == pytest.approx(facts["energy_j"])


def test_each_encoding_still_learns_under_loss_and_restarts(inline, small):
    algorithms = [{"trust": "nobody"}] + [
        {"name": name, "trust": "oracle", "estimates": encoding}
        | ({"signals": encoding} if "bits" in encoding or "format" in encoding else {})
        for name, encoding in ENCODINGS.items()
    ]
    faults = [
        {"kind": "loss", "rate": 0.05},
        {"kind": "crash", "nodes": [3], "start": 100, "stop": 150},
    ]
    msd = inline.run(
        small, iterations=1200, runs=10, algorithm=algorithms, fault=faults
    ).algorithms.msd_db
    assert (msd.drop("nobody") < msd["nobody"] - 1).all()


def test_the_wire_is_counted_apart(inline, per_node, small):
    result = per_node.run(small)
    assert result.summary["runtime"]["wire_bytes"] == result.summary["links"] * 100 * 40 * 3
    assert inline.run(small).summary["runtime"]["wire_bytes"] == 0


def test_frugal_keeps_up_on_a_tenth_of_the_bytes(inline):
    result = inline.run("frugal", iterations=600, runs=10)
    curves = result.curves.pivot(index="iteration", columns="algorithm", values="msd_db")
    assert (curves.frugal - curves.full).max() < 5
    payload = result.algorithms.payload_bytes
    assert payload.frugal < payload.full / 10


@pytest.mark.parametrize(
    "fault",
    [{"kind": "loss", "rate": 0.5}, {"kind": "flap", "up": 2}, {"kind": "delay", "rounds": 50}],
    ids=lambda fault: fault["kind"],
)
def test_a_message_that_does_not_arrive_saves_no_energy(inline, small, fault):
    clean, faulty = (inline.run(small, fault=faults).nodes.energy_j for faults in ([], [fault]))
    assert faulty.tolist() == pytest.approx(clean.tolist())


def test_a_node_that_is_down_pays_nothing(inline, small):
    faults = [{"kind": "loss", "rate": 0.5}, {"kind": "crash", "nodes": [2]}]
    assert inline.run(small, fault=faults).nodes.energy_j[2] == 0


def test_acknowledgements_meet_a_users_fault_from_the_other_end(inline, worked_example, tmp_path):
    (tmp_path / "mute.py").write_text(
        "from graphlms.network.faults import Dropping\n"
        "class Mute(Dropping):\n"
        "    def fires(self, span):\n"
        "        return self.senders == 'a'\n"
    )
    built_in = {"kind": "partition", "links": [["a", "b"]], "one_way": True}
    theirs, ours = (
        inline.run(worked_example, fault=[fault], set={"links.retries": 2}).links
        for fault in ({"kind": f"{tmp_path / 'mute.py'}:Mute"}, built_in)
    )
    assert theirs.equals(ours)


def test_bfloat16_rounds_once_with_ties_to_even():
    unit = 2.0**-7
    values = np.array(
        [1 + unit / 2, 1 + 3 * unit / 2, -1 - unit / 2, 1 + unit / 2 + 1e-12, 2.0**-134]
    )
    assert Field(5, "bfloat16").fit(values).tolist() == [1, 1 + 2 * unit, -1, 1 + unit, 0]


PAIR = {"graph": {"kind": "path", "nodes": 2}, "data": {"problem": "average"}, "iterations": 10}
PAIR |= {"report": {"fault_impact": False}}


def test_an_acknowledgement_is_paid_for_by_its_own_sender_and_receiver(inline):
    """Only node 0 has a link out. A byte costs 3 J to send and 1 J to receive."""
    radio = {"rate": 8, "send_power": 3, "receive_power": 1, "retries": 1, "ack_bytes": 2}
    result = inline.run(
        PAIR,
        graph={"kind": "path", "nodes": 2, "directed": True},
        algorithm=[{"program": "push-sum"}],
        links=radio,
    )
    sender = result.links.sender.item()
    energies = result.nodes.set_index("node").energy_j / result.links.sent.item()
    assert energies[sender] == pytest.approx(16 * 3 + 2 * 1)
    assert energies.drop(sender).item() == pytest.approx(16 * 1 + 2 * 3)


def test_a_duplicate_is_received_and_not_sent(inline):
    links = inline.run(PAIR, fault=[{"kind": "duplicate", "rate": 1.0}]).links
    assert (links.payload_bytes.tolist(), links.received_bytes.tolist()) == ([80] * 2, [160] * 2)


@pytest.mark.parametrize("tables", [{}, {"clock": {"period": 1.0}}])
def test_a_message_that_never_arrives_is_not_rejected(inline, tables):
    lie = {"kind": "byzantine", "nodes": [0], "attack": "constant", "size": 1e9}
    links = inline.run(PAIR | tables, fault=[lie, {"kind": "delay", "rounds": 4}]).links
    assert links.query("sender == '0'")[["delivered", "rejected"]].to_numpy().tolist() == [[6, 6]]


def test_a_fault_fires_for_each_algorithm_in_its_own_exchanges(inline):
    programs = [{"program": "consensus"}, {"program": "gradient-tracking"}]
    result = inline.run(PAIR, algorithm=programs, fault=[{"kind": "loss", "rate": 1.0}])
    assert result.faults.fired.tolist() == [20, 40]
    assert result.summary["faults"][0]["fired_by"] == {"consensus": 20, "gradient-tracking": 40}
