"""The goal `break`: finding and shrinking a passing fault that does an algorithm lasting harm."""

import json
from collections.abc import Generator, Iterable
from itertools import chain

import numpy as np

from graphlms.agents.measure import decibels
from graphlms.agents.memory import Array
from graphlms.analysis.results.impact import RECOVERED_DB
from graphlms.analysis.results.searches import hidden_by_mean
from graphlms.analysis.results.wording import sentences
from graphlms.network.errors import InputError
from graphlms.network.lanes.draws import generator_for
from graphlms.readers.labels import counted
from graphlms.scenarios.ports import KINDS
from graphlms.scenarios.schema.search import SearchSettings
from graphlms.scenarios.sizing import Sizing
from graphlms.study.search.passing_faults import AT_NODES, PassingFaults, Table
from graphlms.study.search.trial import Find, Steps, Subject, Trial, labels_of, links_of

USUAL_FAULTS = ("loss", "delay", "crash")
FEWEST_ITERATIONS = 40
MOST_SHRINKING = 400
SHRINKING_BATCH = 4
ROUNDING = 1e-12
"""An error below this share of that of knowing nothing counts as zero."""


class Breaking:
    """Faults pass within the first quarter of the run. An algorithm that one has set back to its
    start is then still ahead, at the end, of where its twin was halfway."""

    def __init__(self, subject: Subject, settings: SearchSettings) -> None:
        self.subject, self.settings = subject, settings
        setup, _ = subject.prepared({})
        self.measure, links = setup.data.headline, links_of(setup, both_ways=True)
        kinds = [kind for kind in settings.faults or USUAL_FAULTS if links or kind in AT_NODES]
        if not self.measure.is_error:
            raise InputError(f"search: `break` compares errors, and {self.measure.noun} is none")
        if setup.data.iterations < FEWEST_ITERATIONS:
            raise InputError(f"iterations: `break` needs at least {FEWEST_ITERATIONS}")
        if not kinds:
            raise InputError("search.faults: the graph has no link for these to act on")
        ports = [name for name in Sizing(setup.job).port_names() if name not in KINDS]
        end = setup.data.iterations // 4
        self._faults = PassingFaults(kinds, labels_of(setup), links, ports, end)
        self._floor = float(decibels(ROUNDING * setup.data.usual_error))
        seed = setup.settings.seed if settings.seed is None else settings.seed
        self._random = generator_for(seed, "break")
        self._tried: dict[str, Trial] = {}

    def steps(self) -> Steps:
        name, settings = f"“{self.subject.name}”", self.settings
        self._twin = twin = Trial(None, {}, {})
        yield [twin]
        if not twin.is_done:
            sentence = f"{name} diverges without any passing fault, so none was tried."
            return Find({"trials": 0, "found": None, "sentence": sentence})
        draws = (self._faults.draw(self._random) for _ in range(100 * settings.trials))
        faults = yield from self._first(draws, "search", settings.batch_size, settings.trials)
        trials = list(self._tried.values())
        statuses = [trial.columns["status"] for trial in trials]
        if set(statuses) == {"refused"}:
            raise InputError(f"search: every trial was refused: {trials[0].cell['problem']}")
        facts = {"trials": len(trials), "twin": twin.facts[self.measure.name]}
        facts |= {status: statuses.count(status) for status in ("recovering", "refused")}
        if not faults:
            sentence = self._nothing(len(trials), facts["recovering"], facts["refused"])
            return Find(facts | {"found": None, "sentence": sentence})

        most = len(trials) + MOST_SHRINKING
        while simpler := (yield from self._simpler(faults, most)):
            faults = simpler
        found, what = self._tried[repr(faults)], self._faults.described(faults)
        value = found.facts.get(self.measure.name)
        ends = [self.measure.text(error, with_unit=True) for error in (value, facts["twin"])]
        harm = f"its error ends at {ends[0]}" if found.is_done else "it diverges"
        sentence = f"{what[0].upper()}{what[1:]} breaks {name}: {harm}, against {ends[1]} without."
        sentence = sentences(sentence, hidden_by_mean(self.measure, found.cell))
        return Find(
            facts
            | {"found": faults, "trial": list(self._tried.values()).index(found), "value": value}
            | {"shrinking_trials": len(self._tried) - len(trials), "sentence": sentence},
            found,
            {"with the fault": found, "without": twin},
        )

    def _simpler(
        self, faults: list[Table], most: int
    ) -> Generator[list[Trial], None, list[Table] | None]:
        candidates = chain(self._faults.simpler(faults), self._faults.restarts(faults))
        return self._first(candidates, "shrink", SHRINKING_BATCH, most)

    def _first(
        self, candidates: Iterable[list[Table]], stage: str, size: int, most: int
    ) -> Generator[list[Trial], None, list[Table] | None]:
        """The first candidate that breaks the algorithm. It stops at `most` trials in all."""
        upcoming = iter(candidates)
        while len(self._tried) < most:
            looked_at, batch = [], list[Trial]()
            for faults in upcoming:
                looked_at.append(faults)
                if repr(faults) not in self._tried:
                    batch.append(self._tried.setdefault(repr(faults), self._trial(faults, stage)))
                if len(batch) == size or len(self._tried) == most:
                    break
            if not looked_at:
                break
            yield batch
            for trial in batch:
                trial.columns["status"] = self._verdict(trial)
            for faults in looked_at:
                if self._tried[repr(faults)].columns["status"] in ("broken", "diverged"):
                    return faults
        return None

    def _trial(self, faults: list[Table], stage: str) -> Trial:
        changes = {"fault": [*self.subject.whole.tables.get("fault", []), *faults]}
        values = {"description": self._faults.described(faults)}
        return Trial(stage, values, changes, columns={"faults": json.dumps(faults)})

    def _verdict(self, trial: Trial) -> str:
        if not trial.is_done:
            return trial.status
        curve = self._curve(trial)
        *_, before, _, last = np.array_split(curve, 10)
        if not last.min() > self._bar() + RECOVERED_DB:
            return "recovered"
        is_falling = trial.facts["settled"] is False and last.mean() < before.mean()
        return "recovering" if is_falling else "broken"

    def _bar(self) -> float:
        """The twin's greatest error in the second half of the run, in decibels."""
        curve = self._curve(self._twin)
        return float(np.fmax.reduce(curve[len(curve) // 2 :], initial=self._floor))

    def _curve(self, trial: Trial) -> Array:
        """In decibels. An error that follows a recording counts only by its final mean."""
        errors = trial.cell["curves"][self.subject.name][self.measure.name]
        errors = [trial.facts[self.measure.name]] * 10 if self.measure.is_rough else errors
        return decibels(self.measure.given(np.array(errors, float)))

    def _nothing(self, trials: int, recovering: int, refused: int) -> str:
        limit = self.measure.stored(10 ** ((self._bar() + RECOVERED_DB) / 10))
        kinds = " or ".join(
            filter(None, [", ".join(self._faults.kinds[:-1]), self._faults.kinds[-1]])
        )
        return (
            f"No passing {kinds} broke “{self.subject.name}” in {counted(trials, 'trial')}."
            + f" {refused:,} of them were refused." * bool(refused)
            + f" In {recovering:,}, its error was still coming down at the end." * bool(recovering)
            + f" A lasting error below {self.measure.text(limit, with_unit=True)} would not show."
        )
