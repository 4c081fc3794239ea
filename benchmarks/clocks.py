"""What clocks show. `traces` needs the folder with the measured links."""

import argparse
from pathlib import Path

import graphlms

RADIO = {"rate": 250e3, "latency": 0.02, "jitter": 0.005, "queue": 16}
FREE = {"mode": "free", "period": 0.1, "slot": 0.01}
REGRESSION = {"data": {"problem": "regression", "filters": 1}, "report": {"fault_impact": False}}
EVERYONE = [{"trust": "everyone"}]


def slots(emulator):
    """Does the resolution matter? Each run lasts 150 s."""
    for drift in (0.0, 0.1):
        errors = [
            emulator.run(
                REGRESSION,
                runs=20,
                iterations=round(150 / slot),
                algorithm=EVERYONE,
                clock=FREE | {"slot": slot, "drift": drift},
                links=RADIO,
            ).algorithms.msd_db.iloc[0]
            for slot in (0.01, 0.005)
        ]
        print(
            f"drift {drift}: {errors[0]:.2f} dB with slots of 10 ms, {errors[1]:.2f} dB with 5 ms"
        )


def stragglers(emulator):
    """Every tenth node is ten times slower."""
    paces = {"default": 0.1} | {str(node): 1.0 for node in range(0, 60, 10)}
    clocks = {"wait": {"mode": "wait", "compute": paces}, "free": {"period": paces}}
    algorithms = [EVERYONE[0] | {"name": name, "clock": clock} for name, clock in clocks.items()]
    result = emulator.run(
        REGRESSION, runs=20, iterations=600, algorithm=algorithms, report={"target": -20}
    )
    wait, free = (facts["to_target"]["seconds"] for facts in result.summary["algorithms"].values())
    print(
        f"to −20 dB: wait {wait:.1f} s, free {free:.1f} s, which is {wait / free:.1f} times sooner"
    )


def traces(emulator, folder):
    tables = {"data": {"problem": "average"}, "algorithm": [{"program": "push-sum"}]}
    graph = {"trace": folder / "grenoble.k7.gz"}
    result = emulator.run(graph=graph, iterations=1000, runs=10, **tables)
    print(
        f"Grenoble: {len(result.nodes)} nodes, {len(result.links)} links, mean delivery "
        f"{(result.links.delivered / result.links.sent).mean():.3f}, push-sum at "
        f"{result.curves.msd_db.iloc[-1]:.0f} dB after 1,000 rounds"
    )
    graph = {"trace": folder / "workplace-contacts.dat"}
    result = emulator.run(graph=graph, iterations=49_500, **tables)
    print(
        f"Workplace: {len(result.nodes)} nodes, {len(result.links) // 2} pairs, "
        f"{result.links.sent.sum() / 2:,.0f} messages each way, one for each contact"
    )


if __name__ == "__main__":
    parts = {"slots": slots, "stragglers": stragglers, "traces": traces}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path, nargs="?")
    arguments = parser.parse_args()
    with graphlms.Emulator(inline=True) as inline:
        parts[arguments.part](inline, *filter(None, [arguments.folder]))
