"""The built-in rules, by the names that scenarios use."""

from graphlms.agents import adapt, combine, trust
from graphlms.agents.rule import Rule

RULES: dict[str, dict[str, type[Rule]]] = {
    "adapt": {
        "plms": adapt.PreconditionedLMS,
        "lms": adapt.LMS,
        "nlms": adapt.NormalizedLMS,
    },
    "trust": {
        "principal": trust.Principal,
        "distance": trust.Distance,
        "oracle": trust.Oracle,
        "everyone": trust.Everyone,
        "nobody": trust.Nobody,
    },
    "combine": {
        "uniform": combine.Uniform,
    },
}
BASES: dict[str, type[Rule]] = {
    "adapt": adapt.Adaptation,
    "trust": trust.Trust,
    "combine": combine.Combination,
}
