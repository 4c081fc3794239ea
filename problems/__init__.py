"""The built-in problems, a folder each: `problem.py` is for the driver, `world.py` for hosts."""
