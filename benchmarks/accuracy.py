"""The accuracy figures of docs/paper.md, faults.md and message-costs.md. Nothing here is timed.

python benchmarks/accuracy.py paper | faults | encodings | frugal
"""

import sys

import pandas as pd

import graphlms

GRAPHS = range(101, 111)


def algorithms(scenario, graph, **tables):
    tables = {"report": {"fault_impact": False}} | tables
    return graphlms.run(scenario, inline=True, set={"graph.seed": graph}, **tables).algorithms


def paper():
    print(graphlms.run("paper", inline=True).algorithms[["msd_db", "false_links", "missed_links"]])
    table = pd.DataFrame({g: algorithms("paper", g, runs=50).msd_db for g in GRAPHS}).T
    behind = table.sub(table.oracle, axis=0).drop(columns="oracle")
    print(behind.round(1), behind.agg(["min", "median", "max"]).round(1), sep="\n")


def faults():
    """dB above the fault-free oracle, as the mean over five graphs."""
    policies = [
        {"name": "defaults"},
        {"name": "hold signals", "missing_signal": "hold"},
        {"name": "hold estimates", "missing_estimate": "hold"},
        {"name": "drop late estimates", "late_estimate": "drop"},
    ]
    loss = {"kind": "loss", "rate": 0.1}
    cases = {
        "none": {},
        "10% loss": {"fault": [loss]},
        "10% loss, 2 retries": {"fault": [loss], "links": {"retries": 2}},
        "30% loss": {"fault": [loss | {"rate": 0.3}]},
        "10% loss in bursts of 20": {"fault": [loss | {"burst": 20}]},
        "a tenth of the links 2 rounds late": {
            "fault": [{"kind": "delay", "rounds": 2, "links": 0.1}]
        },
        "a tenth of the nodes crash": {"fault": [{"kind": "crash", "nodes": 0.1, "start": 300}]},
        "1% corrupt": {"fault": [{"kind": "corrupt", "rate": 0.01}]},
    }
    rules = [policy | {"trust": "oracle"} for policy in policies]
    table = pd.DataFrame(
        {
            name: sum(
                algorithms("paper", g, runs=50, algorithm=rules, **case).msd_db for g in GRAPHS[:5]
            )
            / 5
            for name, case in cases.items()
        }
    ).T
    print((table - table.loc["none"]).round(1).to_string())


def frugal():
    rows = {}
    for graph in range(201, 211):  # the preset was tuned on some of GRAPHS
        full, lean = (row for _, row in algorithms("frugal", graph, runs=50).iterrows())
        rows[graph] = {
            "times fewer bytes": full.payload_bytes / lean.payload_bytes,
            "dB lost": lean.msd_db - full.msd_db,
        }
    table = pd.DataFrame(rows).T
    print(table.round(2), table.agg(["min", "mean", "max"]).round(2), sep="\n")


def encodings():
    """With `oracle` trust: bytes a link and iteration, and dB above float64, over five graphs."""
    differential = {"bits": 2, "differential": True, "format": "float16"}
    ways = {
        "float64": {},
        "signals: bits = 4": {"signals": {"bits": 4}},
        "signals: bits = 2": {"signals": {"bits": 2}},
        "float16": {"estimates": {"format": "float16"}},
        "bits = 8": {"estimates": {"bits": 8}},
        "bits = 4": {"estimates": {"bits": 4}},
        "differential": {"estimates": differential},
        "entries = 1": {"estimates": {"entries": 1}},
        "every = 4": {"estimates": {"every": 4}},
        "change = 0.02": {"estimates": {"change": 0.02}},
        "to = random": {"estimates": {"to": "random"}},
        "probe = 10": {"estimates": {"probe": 10}},
    }
    rules = [way | {"name": name, "trust": "oracle"} for name, way in ways.items()]
    table = {}
    for name, fault in (("dB with 5% loss", [{"kind": "loss", "rate": 0.05}]), ("dB", [])):
        mean = sum(
            algorithms("paper", g, runs=20, algorithm=rules, fault=fault)[
                ["msd_db", "payload_bytes"]
            ]
            for g in GRAPHS[:5]
        )
        table[name] = (mean.msd_db - mean.msd_db["float64"]) / 5
    table["bytes"] = 40 * mean.payload_bytes / mean.payload_bytes["float64"]
    print(pd.DataFrame(table).round(1))


{"encodings": encodings, "paper": paper, "faults": faults, "frugal": frugal}[sys.argv[1]]()
