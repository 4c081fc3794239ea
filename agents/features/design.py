"""Which entries the regressor has."""

from dataclasses import dataclass

HARMONICS = 2


@dataclass(frozen=True, kw_only=True)
class Design:
    ahead: int
    """The rows that a forecast looks ahead. 0: the node is rebuilt from its neighbours."""
    lags: int
    hops: int
    """0: no neighbour is listened to."""
    seasons: tuple[float, ...]
    """The seasons' lengths, in rows."""

    @property
    def waves(self) -> list[float]:
        """The periods of the sines and cosines. One below two rows would pass for a longer one."""
        periods = (season / n for season in self.seasons for n in range(1, HARMONICS + 1))
        return list(dict.fromkeys(period for period in periods if period >= 2))

    @property
    def neighbor_lags(self) -> int:
        """The freshest values tell most, so a neighbour's go less far back than one's own."""
        return max(1, self.lags - 1)

    @property
    def names(self) -> list[str]:
        """The names of the entries, in their order."""
        names = ["constant"]
        names += [f"{wave} {period:g}" for period in self.waves for wave in ("cos", "sin")]
        if self.ahead:
            names += [_lagged("change", lag) for lag in range(self.lags)]
            names += ["level", "recent level", "excess"]
            for season in self.seasons:
                names += [f"usual change {season:g}", f"unusual level {season:g}"]
        if self.hops:
            value = "change" if self.ahead else "level"
            names += [_lagged(f"1-hop {value}", lag) for lag in range(self.neighbor_lags)]
            names += [_lagged(f"{hop}-hop {value}", hop - 1) for hop in range(2, self.hops + 1)]
            names += ["contrast", *["gap"] * bool(self.ahead)]
        return names


def _lagged(name: str, lag: int) -> str:
    return f"{name} t-{lag}" if lag else name
