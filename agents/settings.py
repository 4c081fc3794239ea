"""The base of every table in a scenario file.

Settings are plain dataclasses, so that actors can hold them without importing pydantic. The
scenario loader validates them from their annotations, and the reference page is generated from the
docstring under each field. `__post_init__` raises ValueError for keys that contradict each other.
"""

from typing import Annotated, Any, ClassVar

from annotated_types import Ge, Gt, Le, Lt

Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Le(1)]
Forgetting = Annotated[float, Gt(0), Lt(1)]
Count = Annotated[int, Ge(1)]
Whole = Annotated[int, Ge(0)]
Label = str | int  # 3 in a scenario finds node "3"


class Settings:
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}
