"""Turns the spellings of social media into standard ones.

>>> Normalizer.load().normalize("c u 2mrw").text
'see you tomorrow'
"""

from normalizer.normalizer import Normalizer
from normalizer.results import Alternative, Edit, Result, Variant

__all__ = ["Alternative", "Edit", "Normalizer", "Result", "Variant"]
