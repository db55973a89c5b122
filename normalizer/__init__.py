"""Turns the spellings of social media into standard ones.

>>> Normalizer.load().normalize("c u 2mrw").text
'see you tomorrow'
"""

from importlib import import_module
from typing import TYPE_CHECKING

from normalizer.results import Alternative, Edit, Result, Variant

if TYPE_CHECKING:
    from normalizer.discoveries import Discovery
    from normalizer.normalizer import Normalizer
    from normalizer.review import Review
    from state.decisions import Decision

__all__ = ["Alternative", "Decision", "Discovery", "Edit", "Normalizer", "Result", "Review", "Variant"]

_HOMES = {
    "Discovery": "normalizer.discoveries",
    "Normalizer": "normalizer.normalizer",
    "Review": "normalizer.review",
    "Decision": "state.decisions",
}


def __getattr__(name: str) -> object:
    """These classes bring numba with them, which `tmrw --help` must not wait for."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
