"""Whether a user's code gives the same numbers in a batch that has spare slots.

Every expression in it is compared, and not just the results. The trial runs the first iterations
as they are, and then the last ones with random state, which stands for all that a long run may
bring. So a mean over all slots shows even if it would matter only late, or rarely.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from graphlms.agents.guard import mentions
from graphlms.agents.memory import Array
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.runtime.job import Job
from graphlms.scenarios.trials.recorder import Recorder

_SAID = (1.0, -1.0, 0.5, 0.0, -0.01, 1.0, 0.01)
"""What the nodes outside the trial send, in turn. A spare slot's zero is then now the least value
and now the greatest."""
_LAST_ITERATIONS = 24


def ignores_spare_slots(job: Job) -> bool:
    """Run the small job as it is, and with spare slots. This changes the process: fork first."""
    recorder = Recorder()
    experiment = recorder.instrumented(replace(job.experiment, runs=4, may_pad=False))
    loops, values = [], []
    for slots in (0, int(job.topology.nodes.degree.max()) + 3):
        recorder.values = []
        loops.append(RoundLoop(experiment, job.topology, job.problem, width=slots))
        _run(loops[-1], experiment, [state.shape for state, _ in _users_state(loops[0])])
        states = [array for stepper in loops[-1].steppers for array in stepper.state().values()]
        values.append(recorder.values + [(-1, array) for array in states])
    plain, padded = values
    return len(plain) == len(padded) and all(map(_agree, plain, padded)) and recorder.has_seen_all()


def _run(loop: RoundLoop, experiment: Experiment, shapes: list[tuple[int, ...]]) -> None:
    """`shapes` are those of the user's state without spare slots."""
    said, (random, other) = cycle(_SAID), map(np.random.default_rng, (0, 1))
    first = [state.copy() for state, _ in _users_state(loop)]

    def swap(exchange: int) -> None:
        value = next(said)
        for frame in loop.buffers[exchange].incoming.values():
            frame[...] = value

    def swap_and_scramble(exchange: int) -> None:
        swap(exchange)
        for (state, put), shape, before in zip(_users_state(loop), shapes, first, strict=True):
            # A spare slot's state that has never changed is taken to stay as it is.
            scrambled = np.where(
                state == before, state, _any_values(other, state.shape, state.dtype)
            )
            scrambled[tuple(map(slice, shape))] = _any_values(random, shape, state.dtype)
            put(scrambled)

    begun, end = experiment.marks[0] + 1, experiment.iterations
    loop.advance(0, begun, swap)
    loop.advance(max(0, end - _LAST_ITERATIONS), end, swap_and_scramble)


def _users_state(loop: RoundLoop) -> Iterator[tuple[Array, Any]]:
    """Each array of state that the user's code names, with a function that replaces it."""
    for stepper in loop.steppers:
        for memory in (stepper.node.memory, stepper.batch.memory):
            for state in memory.states():
                if mentions(state.owner, f".{state.attribute}"):
                    yield state.get(), state.set


def _any_values(random: np.random.Generator, shape: tuple[int, ...], dtype: Any) -> Array:
    """Of either sign, and of every size from 10⁻⁴ to 10⁶."""
    sizes, is_positive = 10 ** random.uniform(-4, 6, shape), random.random(shape) < 0.7
    return is_positive if dtype == np.bool else np.where(is_positive, sizes, -sizes).astype(dtype)


def _agree(plain: tuple[int, Any], padded: tuple[int, Any]) -> bool:
    """Neighbours come first, so all that the padded value has beyond the plain one is spare."""
    (number, ours), (other, theirs) = plain, padded
    if number != other or np.ndim(ours) != np.ndim(theirs):
        return False
    if ours is None or theirs is None:
        return ours is theirs
    theirs = theirs[tuple(map(slice, ours.shape))]
    return np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == "f")
