"""The built-in rules, by the names that scenarios use."""

from typing import Any, Literal

from graphlms.agents.adaptation import lms as adapt
from graphlms.agents.adaptation import ridge
from graphlms.agents.algorithm import CENTRALIZED, Algorithm
from graphlms.agents.guard import isolate, shaped, verdicts
from graphlms.agents.mixing import auto_trust, combine, predictive, robust, trust
from graphlms.agents.node import Node
from graphlms.agents.plugins import Plugins
from graphlms.agents.rule import Rule

RULES: dict[str, dict[str, type[Rule]]] = {
    "adapt": {
        "plms": adapt.PreconditionedLMS,
        "lms": adapt.LMS,
        "nlms": adapt.NormalizedLMS,
        "newton": adapt.Newton,
        "rls": adapt.RLS,
        "ridge": ridge.Ridge,
    },
    "trust": {
        "auto": auto_trust.Auto,
        "predictive": predictive.Predictive,
        "principal": trust.Principal,
        "distance": trust.Distance,
        "oracle": trust.Oracle,
        "everyone": trust.Everyone,
        "nobody": trust.Nobody,
    },
    "combine": {
        "uniform": combine.Uniform,
        "metropolis": combine.Metropolis,
        "relative-variance": combine.RelativeVariance,
        "trimmed-mean": robust.TrimmedMean,
        "clipped": robust.Clipped,
        "ios": robust.OutlierScissor,
        "leaky": robust.Leaky,
        CENTRALIZED: combine.Uniform,  # never called: each cluster is pooled instead
    },
}
BASES: dict[str, type[Rule]] = {
    "adapt": adapt.Adaptation,
    "trust": trust.Trust,
    "combine": combine.Combination,
}


def rule_class(role: str, settings: Algorithm, plugins: Plugins) -> Any:
    return plugins.find(getattr(settings, role), RULES[role])


def build_rule(
    role: Literal["adapt", "trust", "combine"], node: Node, settings: Algorithm, plugins: Plugins
) -> Any:
    rule = rule_class(role, settings, plugins)(node, settings, **settings.options.get(role, {}))
    estimate = shaped("order × lanes", node.order, node.lanes)
    isolate(rule, "observe")
    isolate(rule, "adapt", estimate)
    isolate(rule, "test", verdicts(node.degree, node.lanes))
    isolate(rule, "combine", estimate)
    return rule
