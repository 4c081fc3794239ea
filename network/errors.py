"""Two errors, which say whose mistake it was."""


class InputError(ValueError):
    """A scenario or a file cannot be used. The message names the file, the place and the cause."""


class RunError(RuntimeError):
    """The input was accepted, but the run could not finish."""
