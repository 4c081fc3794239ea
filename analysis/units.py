"""Numbers as people read them. What is unknown is a dash."""

import math

from rich import filesize


def number(value: float | None, style: str = ".4g") -> str:
    return "–" if value is None or math.isnan(value) else format(value, style)


def amount(value: float | None) -> str:
    return number(value, ",.0f")


def percent(value: float | None) -> str:
    return number(value, ".1%")


def size(value: float | None) -> str:
    return (
        "–" if value is None or math.isnan(value) else filesize.decimal(round(value), precision=2)
    )
