"""The goals `best` and `worst`: moving the named keys of one algorithm's scenario."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from graphlms.agents.measure import Measure
from graphlms.analysis.measures import headline_of, measures_of
from graphlms.analysis.results.entries import spelled
from graphlms.analysis.results.searches import hidden_by_mean, measure_named, shown
from graphlms.analysis.results.wording import sentences
from graphlms.network.errors import InputError
from graphlms.readers.labels import counted
from graphlms.scenarios.schema.search import Domain, Range, SearchSettings, Subset
from graphlms.scenarios.schema.validation import nearest
from graphlms.scenarios.setup import Setup
from graphlms.study.search.sampler import WORST, Sampler, Values
from graphlms.study.search.trial import Find, Steps, Subject, Trial, labels_of, links_of


class Tuning:
    def __init__(
        self, subject: Subject, settings: SearchSettings, space: dict[str, Domain], whole: Setup
    ) -> None:
        """`whole` is the scenario with all its algorithms."""
        self.subject, self.settings, self.headline = subject, settings, whole.data.headline
        self.key = settings.measure or self.headline.name
        if self.key.startswith("to_target.") and whole.settings.report.target is None:
            raise InputError(f"search.measure: {self.key} needs a `report.target`")
        self.measure: Measure = self._measure({m.name: m for m in whole.data.measures})
        names = [str(algorithm.name) for algorithm in whole.settings.algorithm]
        own = {key: _own_key(key, names, subject.position) for key in space}
        self._own_keys = {key: name for key, name in own.items() if name}
        self.space = {key: self._completed(key, space[key], whole) for key in self._own_keys}
        seed = whole.settings.seed if settings.seed is None else settings.seed
        self._sampler = Sampler(self.space, settings.trials, seed)

    def steps(self) -> Steps:
        trials: list[Trial] = []
        while batch := list(map(self._trial, self._sampler.ask(self.settings.batch_size))):
            yield batch
            for trial in batch:
                trial.columns[self.key] = self._value(trial)
                self._sampler.tell(trial.values, self._score(trial))
            trials += batch
            if len(trials) >= 20 and all(trial.status == "refused" for trial in trials):
                break
        found = min(trials, key=self._score)
        if found.status == "refused":
            raise InputError(f"search: every trial was refused: {found.cell['problem']}")
        facts = {"trials": len(trials)} | {
            status: sum(trial.status == status for trial in trials)
            for status in ("diverged", "refused")
        }
        if not found.is_done and self.settings.goal == "best":
            sentence = f"“{self.subject.name}” diverged in every trial that ran."
            return Find(facts | {"found": None, "sentence": sentence})
        seen = self.subject.scenario(found.changes).settings
        later = {"first_run": seen.first_run + seen.runs}
        unseen, given = Trial(None, found.values, found.changes | later), Trial(None, {}, later)
        yield [unseen, given]
        outcomes = {"value": found, "unseen": unseen, "as_given": given}
        return Find(
            facts
            | {"found": found.values, "trial": trials.index(found)}
            | {name: self._value(trial) for name, trial in outcomes.items()}
            | {"status": {name: trial.status for name, trial in outcomes.items()}}
            | {"unseen_first_run": later["first_run"], "unmet": found.facts.get("unmet", [])}
            | {"settled": found.facts.get("settled")}
            | {"sentence": self._sentence(found, unseen, len(trials))},
            found,
            {"found": unseen, "as given": given},
        )

    def _trial(self, values: Values) -> Trial:
        return Trial("search", values, {self._own_keys[key]: values[key] for key in values})

    def _measure(self, declared: dict[str, Measure]) -> Measure:
        measure = measure_named(self.key, self.headline, declared)
        return replace(measure, better=self.settings.better or measure.better)

    def _value(self, trial: Trial) -> float | None:
        if not trial.is_done:
            return None
        summary, value = trial.cell["summary"], trial.facts
        self.measure = self._measure(measures_of(summary))  # a program's own show only now
        if self.key.startswith("to_target."):
            costs = ["iterations", "total_bytes", "energy_j", *["seconds"] * ("seconds" in value)]
            unreached = dict.fromkeys(costs, 0 if summary["target_note"] else None)
            value = value | {"to_target": value["to_target"] or unreached}
        flat = pd.json_normalize(value).iloc[0].to_dict()
        numbers = {key: n for key, n in flat.items() if isinstance(n, int | float | None)}
        if self.key not in numbers:
            hint = nearest(self.key, numbers)
            hint = "it needs clocks" if self.key.endswith("seconds") else hint
            raise InputError(f"search.measure: “{self.subject.name}” has no {self.key!r}; {hint}")
        return numbers[self.key]

    def _score(self, trial: Trial) -> float:
        """Lower is nearer the goal. From good to bad come: a value, no value (such as a target
        that was not reached) by the final error, and divergence."""
        if trial.status == "refused":
            return WORST
        badness, value = 20_000.0, trial.columns[self.key]
        if value is not None:
            badness = math.asinh(self.measure.sign * value)
        elif trial.is_done:
            headline = headline_of(trial.cell["summary"])
            error = trial.facts[headline.name]
            badness = 10_000 + (1000 if error is None else math.asinh(headline.sign * error))
            badness -= 20_000 * (self.key == "first_death_s")  # nobody died
        return badness if self.settings.goal == "best" else -badness

    def _sentence(self, found: Trial, unseen: Trial, trials: int) -> str:
        def outcome(trial: Trial) -> str:
            return shown(self.measure, self._value(trial), trial.status)

        def named(key: str) -> str:
            return self._own_keys[key].removeprefix("algorithm.0.")

        setting = ", ".join(f"{named(key)} = {spelled(v)}" for key, v in found.values.items())
        among = (
            f"all {trials:,} settings" if self._sampler.is_exhaustive else counted(trials, "trial")
        )
        name, title = self.subject.name, self.measure.heading or self.key
        opening = f"The {self.settings.goal} of {among} for “{name}” is {setting}"
        opening = opening if setting else f"No key is moved for “{name}”"
        again = f", and {outcome(unseen)} on runs that the search did not see"
        if found.is_done and found.facts["digest"] == unseen.facts.get("digest"):
            again = ", and its runs do not differ"
        ends = [
            named(key)
            for key, span in self.space.items()
            if isinstance(span, Range) and found.values[key] in (span.low, span.high)
        ]
        edge = f" That is at the end of the range of {' and '.join(ends)}." * bool(ends)
        hidden = hidden_by_mean(self.headline, found.cell)
        return sentences(f"{opening}. {title}: {outcome(found)}{again}.{edge}", hidden)

    def _completed(self, key: str, domain: Domain, whole: Setup) -> Domain:
        """The domain, with what only the scenario can say of it."""
        if isinstance(domain, Subset):
            among = domain.among or _candidates(key, whole)
            among = list({repr(member): member for member in among}.values())
            if domain.choose > len(among):
                raise InputError(f'search."{key}": cannot choose {domain.choose} of {len(among)}')
            return replace(domain, among=among)
        if isinstance(domain, Range) and type(domain.low) is type(domain.high) is int:
            middle = (domain.low + domain.high) // 2
            objection = self._objection(key, middle + 0.5)
            is_whole = objection and ("integer" in objection or not self._objection(key, middle))
            return replace(domain, is_whole=bool(is_whole))
        return domain

    def _objection(self, key: str, value: float) -> str:
        try:
            self.subject.prepared(self.subject.stand_ins | {self._own_keys[key]: value})
        except InputError as error:
            return str(error)
        return ""


def _own_key(key: str, names: list[str], position: int) -> str | None:
    """What the key is in the scenario of one algorithm alone. None if it is another's."""
    table, _, within = key.partition(".")
    if table != "algorithm":
        return key
    for at, name in [*enumerate(names), *((at, str(at)) for at in range(len(names))), (-1, "*")]:
        if within.startswith(f"{name}."):
            return f"algorithm.0{within[len(name) :]}" if at in (position, -1) else None
    hint = nearest(within.partition(".")[0], ["*", *names])
    raise InputError(f'search."{key}": it names no key of an algorithm; {hint}')


def _candidates(key: str, whole: Setup) -> list[Any]:
    if key.endswith(".nodes") and key != "graph.nodes":
        return labels_of(whole)
    if not key.endswith(".links"):
        raise InputError(f'search."{key}": `choose` needs `among`, unless it is of nodes or links')
    place, faults = key.split(".")[1], whole.settings.fault
    fault = faults[int(place)] if place.isdecimal() and int(place) < len(faults) else None
    return links_of(whole, both_ways=getattr(fault, "one_way", False))
