"""The built-in programs, by the names that scenarios use."""

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.agents.mixing.mixer import Mixer
from graphlms.agents.node import Node
from graphlms.agents.peers import with_peers
from graphlms.agents.plugins import Plugins
from graphlms.agents.program import Program
from graphlms.agents.programs.admm import Admm
from graphlms.agents.programs.choco import Choco
from graphlms.agents.programs.consensus import Consensus
from graphlms.agents.programs.diffusion import Diffusion
from graphlms.agents.programs.exact_diffusion import ExactDiffusion
from graphlms.agents.programs.extra import Extra
from graphlms.agents.programs.gradient_tracking import GradientTracking
from graphlms.agents.programs.multitask import Multitask
from graphlms.agents.programs.nids import Nids
from graphlms.agents.programs.push_pull import PushPull
from graphlms.agents.programs.push_sum import PushSum
from graphlms.agents.rules import build_rule

PROGRAMS: dict[str, type[Program]] = {
    "diffusion": Diffusion,
    "consensus": Consensus,
    "exact-diffusion": ExactDiffusion,
    "nids": Nids,
    "extra": Extra,
    "gradient-tracking": GradientTracking,
    "multitask": Multitask,
    "admm": Admm,
    "choco": Choco,
    "push-sum": PushSum,
    "push-pull": PushPull,
}


def build_program(
    node: Node, settings: Algorithm, plugins: Plugins, start: Array | float = 0.0
) -> Program:
    chosen = plugins.find(settings.program, PROGRAMS)
    node = with_peers(node) if settings.peers else node
    mixer = Mixer(node, settings, lambda role: build_rule(role, node, settings, plugins))
    return chosen(node, settings, plugins, mixer, start)
