"""What nodes sense, and how they are scored from outside.

`Cost` is the base of a user's own problem: see docs/extending.md.
"""

from graphlms.problems.user.world import Cost

__all__ = ["Cost"]
