"""Choosing the next values of some keys, given how the earlier ones did.

Optuna's tree-structured Parzen estimator finds the right region. It is slow to close in on a point,
such as the step just short of divergence, so every other later trial lies beside the best.
"""

import math
from collections.abc import Iterator
from itertools import chain, combinations, islice, product
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from graphlms.scenarios.schema.search import Domain, Range, Subset

Values = dict[str, Any]
RANDOM_TRIALS = 8
MOST_REPEATS = 100
"""After so many proposals in a row that were tried before, the search ends."""
WORST = 1e9


class Sampler:
    """Never proposes the same values twice. If there are no more of them than `trials`, it goes
    through all. Lower scores are better, and only their order counts."""

    def __init__(self, space: dict[str, Domain], trials: int, seed: int) -> None:
        self._space, self._left = space, trials
        self._ranges = [key for key, domain in space.items() if isinstance(domain, Range)]
        self._asked: dict[str, optuna.Trial] = {}
        self._scores: dict[str, float] = {}
        self._distributions = dict(chain(*map(_distributions, space, space.values())))
        self.is_exhaustive = math.prod(map(_size, space.values())) <= trials
        self._all = product(*map(_members, space.values())) if self.is_exhaustive else iter(())
        level = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # or it announces each study
        self._study = optuna.create_study(
            sampler=optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed % 2**32)
        )
        optuna.logging.set_verbosity(level)

    def ask(self, most: int) -> list[Values]:
        if self.is_exhaustive:
            batch = islice(self._all, max(most, 32))  # it need not wait for their scores
            return [dict(zip(self._space, values, strict=True)) for values in batch]
        proposals = (self._propose() for _ in range(min(most, self._left)))
        return [values for values in proposals if values]

    def tell(self, values: Values, score: float) -> None:
        if trial := self._asked.get(repr(values)):
            self._scores[repr(values)] = score
            self._study.tell(trial, score)

    def _propose(self) -> Values | None:
        self._left -= 1
        if (
            self._left % 2
            and len(self._scores) >= RANDOM_TRIALS
            and (near := self._near_the_best())
        ):
            self._study.enqueue_trial(near)
        for _ in range(MOST_REPEATS):
            trial = self._study.ask(self._distributions)
            values = self._values(trial.params)
            if self._asked.setdefault(repr(values), trial) is trial:
                return values
            self._study.tell(trial, WORST)  # so that it looks elsewhere
        return None

    def _near_the_best(self) -> Values | None:
        """Values not yet tried that differ from the best in one number or one member."""
        ranked = [
            self._asked[key].params for key in sorted(self._scores, key=self._scores.__getitem__)
        ]
        moves = [
            self._swaps(key, ranked) for key, d in self._space.items() if isinstance(d, Subset)
        ]
        moves += [self._halvings(ranked[0])] if self._ranges else []
        turn = self._left // 2 % max(1, len(moves))
        near = chain(*moves[turn:], *moves[:turn])
        return next((p for p in near if repr(self._values(p)) not in self._asked), None)

    def _swaps(self, key: str, ranked: list[Values]) -> Iterator[Values]:
        """The best with one member swapped for another: those of the best trials first."""
        subset = self._space[key]
        assert isinstance(subset, Subset)
        names = [f"{key} {place}" for place in range(subset.choose)]
        for member in dict.fromkeys(params[name] for params in ranked for name in names):
            if member not in map(ranked[0].get, names):
                yield from (ranked[0] | {name: member} for name in names)

    def _halvings(self, best: Values) -> Iterator[Values]:
        """The best with one number moved halfway to the nearest trial on one side, or to the end of
        its range if there is none. The longest such move comes first."""
        others = [name for name in best if name not in self._ranges]
        tried = [trial.params for trial in self._asked.values()]
        offsets = np.array(
            [
                [params[key] - best[key] for key in self._ranges]
                for params in tried
                if all(params[name] == best[name] for name in others)
            ]
        )
        distances, moves = np.sqrt(np.square(offsets).sum(axis=1)), []
        for (axis, key), side in product(enumerate(self._ranges), (-1, 1)):
            is_beside = side * offsets[:, axis] > distances / 2
            length = float(distances[is_beside].min(initial=2) / 2)
            moved = min(1.0, max(0.0, best[key] + side * length))
            moves.append((-abs(moved - best[key]), key, moved))
        yield from (best | {key: moved} for _, key, moved in sorted(moves))

    def _values(self, params: Values) -> Values:
        return {key: _value(key, domain, params) for key, domain in self._space.items()}


def _distributions(key: str, domain: Domain) -> Iterator[tuple[str, BaseDistribution]]:
    if isinstance(domain, Range):
        yield key, FloatDistribution(0, 1)
    elif isinstance(domain, Subset):
        for place in range(domain.choose):
            yield f"{key} {place}", CategoricalDistribution(range(len(domain.among or ())))
    else:
        yield key, CategoricalDistribution(range(len(domain)))


def _value(key: str, domain: Domain, params: Values) -> Any:
    if isinstance(domain, Range):
        return _number(domain, params[key])
    if not isinstance(domain, Subset):
        return domain[params[key]]
    among, chosen = domain.among or [], set[int]()
    for place in range(domain.choose):
        at = params[f"{key} {place}"]
        while at in chosen:
            at = (at + 1) % len(among)
        chosen.add(at)
    return [among[at] for at in sorted(chosen)]


def _number(span: Range, share: float) -> float:
    """The number so far along the range, with no more digits than a thousandth of that needs."""
    low, high = span.low, span.high + span.is_whole
    number = low * (high / low) ** share if span.log else low + share * (high - low)
    if span.is_whole:
        return min(int(span.high), math.floor(number))
    width = number * math.log(high / low) if span.log else high - low
    return float(min(high, max(low, round(number, 3 - math.floor(math.log10(width))))))


def _size(domain: Domain) -> float:
    if isinstance(domain, Range):
        return domain.high - domain.low + 1 if domain.is_whole else math.inf
    if isinstance(domain, Subset):
        return min(10**9, math.comb(len(domain.among or ()), domain.choose))
    return len(domain)


def _members(domain: Domain) -> list[Any]:
    if isinstance(domain, Range):
        return list(range(int(domain.low), int(domain.high) + 1))
    if isinstance(domain, Subset):
        return list(map(list, combinations(domain.among or (), domain.choose)))
    return domain
