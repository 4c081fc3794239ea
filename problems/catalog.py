"""The problems, of which the first that takes a `[data]` table gets it."""

from graphlms.problems.average.problem import AverageKeys
from graphlms.problems.base import ProblemKeys
from graphlms.problems.graph_filter.problem import GraphFilterKeys
from graphlms.problems.recording.problem import RecordingKeys
from graphlms.problems.regression.problem import RegressionKeys
from graphlms.problems.table.problem import TableKeys
from graphlms.problems.user.problem import UserKeys

PROBLEMS: list[type[ProblemKeys]] = [
    RecordingKeys,
    GraphFilterKeys,
    RegressionKeys,
    TableKeys,
    AverageKeys,
    UserKeys,
]
