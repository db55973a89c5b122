"""How a setting is declared, and the settings that a model keeps.

A setting is a field of a dataclass or a Struct: `name: Annotated[type, Setting("Its help.")] = default`. Its flag, its
TMRW_ variable, its limits and its help all come from that line. `tmrw --help` imports the modules that declare
settings, so they must not import numpy or numba.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from state.window import Window

MAX_THREADS = 64  # That train one set of word vectors.


@dataclass(frozen=True)
class Setting:
    help: str
    minimum: float | None = None
    maximum: float | None = None
    metavar: str | None = None
    flag: str | None = None  # Where it is not the field's name. "--on/--off" declares a pair.
    parse: Callable[[str], Any] | None = None  # From the text that was typed. It may raise ValueError.


class Weighting(Struct, frozen=True):
    """How counts become PPMI."""

    ramp: Annotated[bool, Setting("PPMI: count a context two places away as half.", flag="--ramp/--flat")] = False
    count_cap: Annotated[int | None, Setting("PPMI: the most that a pair counts, or 0 for no cap.", 0)] = None
    ignore_commonest: Annotated[int, Setting("PPMI: this many function words are no context.", 0)] = 0
    # It damps the PMI of rare contexts (Levy, Goldberg and Dagan 2015).
    context_smoothing: Annotated[float, Setting("PPMI: the power of a context's count.", 0.1, 1)] = 0.75
    shift: Annotated[float, Setting("PPMI: subtract log of this.", 1, 1000)] = 1.0


class Settings(Struct):
    """Choices that all learners of a model share. The model keeps them, so they need be given only once."""

    window: Annotated[Window, Setting("Posts (500000) or a duration (7d).", metavar="SIZE", parse=Window.parse)] = (
        Window(2_000_000, "posts")
    )
    clusters: Annotated[int, Setting("Brown classes.", 2, 4000)] = 1000
    max_cells: Annotated[int, Setting("The cap on pair counts held.", 1000, 500_000_000)] = 40_000_000
    architecture: Annotated[Literal["skipgram", "cbow"], Setting("Of word2vec.")] = "skipgram"
    objective: Annotated[Literal["negative-sampling", "hierarchical-softmax"], Setting("Of word2vec.")] = (
        "negative-sampling"
    )
    weighting: Weighting = Weighting()
    lsa: Annotated[bool, Setting("Keep the latest posts' words, for LSA and topics.", flag="--lsa/--no-lsa")] = False
    lda_topics: Annotated[int, Setting("How many topics to find, with --lsa.", 2, 250)] = 50

    @property
    def max_words(self) -> int:
        """The cap on words held, which follows the cap on cells."""
        return self.max_cells // 12


class Changes(dict[str, object]):
    """The fields of `Settings` and `Weighting` that a user gave, by name. For the others, the model's own hold."""

    def applied_to(self, settings: Settings) -> Settings:
        own = {name: value for name, value in self.items() if name not in Weighting.__struct_fields__}
        weighting = {name: value for name, value in self.items() if name not in own}
        return replace(settings, **own, weighting=replace(settings.weighting, **weighting))
