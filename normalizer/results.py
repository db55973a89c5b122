"""What the normalizer returns."""

from typing import Literal, get_args

from msgspec import Struct

Kind = Literal["spelling", "acronym", "masked", "hashtag"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Alternative(Struct, gc=False):
    replacement: str
    confidence: float


class Edit(Struct, omit_defaults=True, gc=False):
    """`start` and `end` count code points of the text as it was given."""

    start: int
    end: int
    original: str
    replacement: str
    confidence: float
    kind: Kind
    alternatives: tuple[Alternative, ...] = ()


class Result(Struct, gc=False):
    text: str
    edits: list[Edit]
    model_version: int


class Variant(Struct, gc=False):
    """A spelling of a standard word, with the evidence for it."""

    variant: str
    standard: str
    confidence: float  # That a use of the variant means the standard word, before its context is read.
    count: int
    labelled: bool  # False for one that was mined from the stream.
    skipgram: float  # Cosines.
    svd: float
    same_cluster: bool
    edit_distance: int
    kind: Kind = "spelling"
    served: bool = True  # False for a suggestion, which waits for a person to accept it.
    needs_context: bool = False  # Whether the variant is often a word of its own, or stands for something else.
