"""The iterations after which the measures beside the headline are taken."""

MOST_MARKS = 100


def stride(iterations: int) -> int:
    """The iterations between two marks, once a run has reached this length."""
    return 1 << ((iterations - 1) // MOST_MARKS).bit_length()


def marks(iterations: int) -> tuple[int, ...]:
    """The marks grow further apart as a run goes on, whatever its length, so that a run can be
    extended. The last iteration is one too."""
    found = [0]
    while found[-1] < iterations - 1:
        found.append(min(found[-1] + stride(found[-1] + 2), iterations - 1))
    return tuple(found)
