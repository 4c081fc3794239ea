"""Telling an exception in a user's rule from one of ours."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from graphlms.agents.memory import Array
from graphlms.agents.plugins import Plugins
from graphlms.network.errors import InputError

_OF_SHAPES = ("broadcast", "shape", "dimension", "truth value of an array", "to Python scalars")
LANES = (
    "Every array has one more axis at its end, with a lane for each node and run that are computed "
    "side by side. An estimate is order × lanes, so sum over axis=0, keep the last axis, and use "
    "np.where in place of `if`."
)


class NodeError(Exception):
    """Holds only text and numbers, since the driver may not be able to load the original."""

    def __init__(self, nodes: list[int], iteration: int | None, details: str) -> None:
        super().__init__(nodes, iteration, details)
        self.nodes, self.iteration, self.details = nodes, iteration, details


def own_traceback(error: BaseException, plugins: Plugins) -> str:
    """The frames in the user's files, if there are any, and the exception's last line."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if frame.filename in plugins.sources]
    lines = traceback.format_list(theirs) + traceback.format_exception_only(error)
    is_of_shapes = theirs and any(words in str(error) for words in _OF_SHAPES)
    return "".join(lines).rstrip() + f"\n{LANES}" * bool(is_of_shapes or "lanes" in str(error))


@contextmanager
def blamed_on_plugin(what: str, plugins: Plugins) -> Iterator[None]:
    """Before the run, whatever a user's code raises is an error in the input."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{what}:\n{own_traceback(error, plugins)}") from error


def blame_plugin(
    error: BaseException, plugins: Plugins, nodes: Array, iteration: int | None
) -> NodeError:
    return NodeError(sorted(set(nodes.tolist())), iteration, own_traceback(error, plugins))
