"""A fault plug-in for benchmarks/trust.py: a lie that the receiver's samples hardly show."""

from dataclasses import dataclass

from graphlms.network.faults import Forging


@dataclass(kw_only=True)
class LastEntry(Forging):
    """Adds `size` to the last entry of an estimate, which a graph filter's input excites least."""

    size: float

    def forge(self, values, kind, iteration):
        if kind == "estimates":
            values = values.copy()
            values[..., -1, :] += self.size
        return values
