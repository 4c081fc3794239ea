"""Learn graphs from the signals that live on them."""

from graphlms.learning.grascale import GRASCale

__all__ = ["GRASCale"]
