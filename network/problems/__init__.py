"""What the engine asks of a problem. The built-in ones are in `graphlms.problems`.

`Cost` is the base of a user's own problem: see docs/extending.md.
"""

from graphlms.network.problems.cost import Cost

__all__ = ["Cost"]
