"""The iterations after which the measures beside the headline are taken."""

MOST_MARKS = 100


def stride(iterations: int) -> int:
    """The iterations between two marks, once a run has reached this length."""
    return 1 << ((iterations - 1) // MOST_MARKS).bit_length()


def marks(iterations: int, least: int = 1) -> tuple[int, ...]:
    """The marks grow further apart as a run goes on, whatever its length, so that a run can be
    extended. The last iteration is one too. After the first few, they are at `least` so far apart,
    which is a power of two."""
    done = [1]
    while done[-1] < iterations:
        early = max(least // 8, 1 << done[-1].bit_length() - 1)
        apart = max(stride(done[-1] + 1), min(least, early))
        done.append(min((done[-1] // apart + 1) * apart, iterations))
    return tuple(count - 1 for count in done)


def regular_marks(iterations: int, every: int) -> tuple[int, ...]:
    return tuple(sorted({0, *range(every - 1, iterations, every), iterations - 1}))
