"""Drawing, simplifying and describing the faults that `break` tries, as `[[fault]]` tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphlms.readers.labels import counted

Table = dict[str, Any]
AT_NODES = ("sleep", "crash")
MOST_FAULTS, MOST_LINKS, MOST_NODES, LONGEST_DELAY = 3, 32, 3, 6
_VERBS = {
    "loss": "losing",
    "delay": "delaying",
    "duplicate": "repeating",
    "noise": "adding noise to",
    "corrupt": "flipping a bit of",
}
_MOST_NAMED = 3


@dataclass(frozen=True)
class PassingFaults:
    kinds: Sequence[str]
    nodes: list[Any]
    links: list[list[Any]]
    ports: list[str]
    """The names of the program's own ports."""
    end: int
    """Every fault is over before this iteration."""

    def draw(self, random: np.random.Generator) -> list[Table]:
        """Sizes and starts are even on a logarithmic scale, since small and early faults show
        other flaws than large and late ones."""

        def up_to(most: int) -> int:
            return min(most, int((most + 1) ** random.random()))

        def some(choices: list[Any], most: int) -> list[Any]:
            chosen = random.choice(len(choices), up_to(min(most, len(choices))), replace=False)
            return [choices[at] for at in sorted(chosen)]

        def one() -> Table:
            kind, start = str(random.choice(self.kinds)), up_to(self.end) - 1
            period = {"start": start, "stop": start + up_to(self.end - start)}
            keys: Table = {"rate": (1.0, 0.5, 0.2)[random.integers(3)]}
            if kind == "crash":
                keys = {"state_after": ("lost", "kept")[random.integers(2)]}
            if kind == "delay":
                rounds = up_to(min(LONGEST_DELAY, self.end))
                keys["rounds"] = [0, rounds] if random.random() < 0.5 else rounds
            if kind in AT_NODES:
                return {"kind": kind, "nodes": some(self.nodes, MOST_NODES)} | keys | period
            return _on_links(kind, some(self.links, MOST_LINKS)) | keys | period

        return [one() for _ in range(up_to(MOST_FAULTS))]

    def simpler(self, faults: list[Table]) -> Iterator[list[Table]]:
        """Simpler faults to try in the place of these, the boldest first."""
        for at in range(len(faults) if len(faults) > 1 else 0):
            yield [faults[at]]
        for at in range(len(faults) if len(faults) > 2 else 0):
            yield faults[:at] + faults[at + 1 :]
        for simplify in (self._kinds, self._starts, self._places, self._lengths, self._parts):
            for at, fault in enumerate(faults):
                for simple in simplify(fault):
                    if simple != fault:
                        yield [*faults[:at], simple, *faults[at + 1 :]]

    def _kinds(self, fault: Table) -> Iterator[Table]:
        if fault["kind"] != "loss" and "loss" in self.kinds:
            # Only what the nodes would hear: a loss both ways keeps a sum, and so does less harm.
            links = fault.get("links") or [link for link in self.links if link[1] in fault["nodes"]]
            if links:
                period = {key: fault[key] for key in ("start", "stop")}
                yield _on_links("loss", links) | {"rate": fault.get("rate", 1.0)} | period
        yield fault | ({"state_after": "kept"} if fault["kind"] == "crash" else {"rate": 1.0})
        if isinstance(rounds := fault.get("rounds"), list):
            yield fault | {"rounds": rounds[1]}

    def _starts(self, fault: Table) -> Iterator[Table]:
        """An early fault meets nodes that still disagree, so a small one may be enough."""
        start, length = fault["start"], fault["stop"] - fault["start"]
        for earlier in (1, 2, start // 2):
            if 0 < earlier < start:
                yield fault | {"start": earlier, "stop": earlier + length}

    def _places(self, fault: Table) -> Iterator[Table]:
        key = "links" if "links" in fault else "nodes"
        places, half = fault[key], len(fault[key]) // 2
        if half:
            yield from (fault | {key: part} for part in (places[:half], places[half:]))
            for at in range(len(places)):
                yield fault | {key: places[:at] + places[at + 1 :]}

    def _lengths(self, fault: Table) -> Iterator[Table]:
        start, stop = fault["start"], fault["stop"]
        cut = (stop - start) // 2
        if cut:
            yield fault | {"stop": start + 1}
        while cut:
            yield from (fault | {"stop": stop - cut}, fault | {"start": start + cut})
            cut //= 2

    def _parts(self, fault: Table) -> Iterator[Table]:
        if "links" in fault and "ports" not in fault and len(self.ports) > 1:
            yield from (fault | {"ports": [port]} for port in self.ports)
        rounds = fault.get("rounds", 1)
        for fewer in range(1, int(np.max(rounds))):
            yield fault | {"rounds": [0, fewer] if isinstance(rounds, list) else fewer}

    def restarts(self, faults: list[Table]) -> Iterator[list[Table]]:
        """Single lost messages near these faults. Shrinking can end at several messages that are
        all needed, though one other would do."""
        if "loss" in self.kinds and not self.is_one_message(faults):
            near = [link for fault in faults for link in fault.get("links", ())]
            for link in [*near, *self.links][:MOST_LINKS]:
                for start in (1, 0):
                    period = {"rate": 1.0, "start": start, "stop": start + 1}
                    yield [_on_links("loss", [link]) | period]

    def is_one_message(self, faults: list[Table]) -> bool:
        """Whether they hit a single link in a single iteration."""
        first, *others = faults
        is_brief = first["stop"] == first["start"] + 1
        return is_brief and not others and len(first.get("links", ())) == 1

    def described(self, faults: list[Table]) -> str:
        """Such as "losing the one message from node 3 to node 5 in iteration 2"."""
        return ", and ".join(map(self._described, faults))

    def _described(self, fault: Table) -> str:
        kind, start, last = fault["kind"], fault["start"], fault["stop"] - 1
        when = f"in iteration {start}" if start == last else f"in iterations {start} to {last}"
        rate = fault.get("rate", 1)
        if kind in AT_NODES:
            nodes = f"node{'s' * (len(fault['nodes']) > 1)} {', '.join(map(str, fault['nodes']))}"
            if kind == "crash":
                return f"crashing {nodes} {when} (state {fault['state_after']})"
            return f"putting {nodes} to sleep {f'{rate:.0%} of the time ' * (rate < 1)}{when}"
        links = " and ".join(f"from node {a} to node {b}" for a, b in fault["links"])
        if len(fault["links"]) > _MOST_NAMED:
            links = f"on {counted(len(fault['links']), 'link')}"
        is_one = self.is_one_message([fault]) and len(fault.get("ports", self.ports)) <= 1
        what = "the one message" if is_one else "the messages"
        what = f"{rate:.0%} of the messages" if rate < 1 else what
        port = f" on port {fault['ports'][0]}" if "ports" in fault else ""
        rounds = fault.get("rounds")
        by = f" by 0 to {rounds[1]} rounds" if isinstance(rounds, list) else ""
        by = f" by {counted(rounds, 'round')}" if isinstance(rounds, int) else by
        return f"{_VERBS[kind]} {what} {links}{port} {when}{by}"


def _on_links(kind: str, links: list[list[Any]]) -> Table:
    return {"kind": kind, "links": links, "one_way": True}
