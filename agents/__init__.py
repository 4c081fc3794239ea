"""What one node knows and does. Arrays in, arrays out: no Ray, socket, file or clock.

The names here are the bases for users' own programs and rules: see docs/extending.md.
"""

from graphlms.agents.adaptation.lms import Adaptation
from graphlms.agents.assumptions import KEPT_SUM, Assumption
from graphlms.agents.measure import Measure
from graphlms.agents.messages.codecs import Codec
from graphlms.agents.messages.formats import Field
from graphlms.agents.mixing.combine import Combination
from graphlms.agents.mixing.trust import Trust
from graphlms.agents.program import Program
from graphlms.agents.round import Round

__all__ = [
    "KEPT_SUM",
    "Adaptation",
    "Assumption",
    "Codec",
    "Combination",
    "Field",
    "Measure",
    "Program",
    "Round",
    "Trust",
]
