"""What one node knows and does. Arrays in, arrays out: no Ray, socket, file or clock.

The names here are the bases for users' own rules: see docs/extending.md.
"""

from graphlms.agents.adapt import Adaptation
from graphlms.agents.codecs import Codec
from graphlms.agents.combine import Combination
from graphlms.agents.formats import Field
from graphlms.agents.rule import Round
from graphlms.agents.trust import Trust

__all__ = ["Adaptation", "Codec", "Combination", "Field", "Round", "Trust"]
