"""Chooses the disguised words to restore, and settles their claims against the other edits."""

from itertools import groupby

import numpy as np

from normalizer import english
from normalizer.editing import Choice
from normalizer.forest import Forest, probability
from normalizer.masked.evidence import RECORD, Examiner
from normalizer.never_write import NeverWrite
from normalizer.words.evidence import Describer
from state import archive
from state.text.characters import CAPITAL
from state.text.tokenizer import Tokens

FOREST = english.FOLDER / "masked-forest.tmrw"
START = -2.0  # The log odds of a form before any evidence.
_SLUR_MARGIN = 1.0  # In nats. What is nearly as likely to be a slur is not made into something milder.
_LIKELY = 0.5


class Unmasker:
    def __init__(self, describer: Describer, never_write: NeverWrite) -> None:
        self._examiner, self._never_write = Examiner(describer), never_write
        self._forest = Forest.from_arrays(archive.unpack(FOREST.read_bytes()), RECORD)

    def amend(self, tokens: Tokens, choices: list[Choice], threshold: float, alternatives: int) -> list[Choice]:
        """With the restored words, in no order, and without the choices that mend a mere piece of a disguise."""
        found = self._examiner.examine(tokens)
        chances = np.minimum(probability(self._forest.log_odds(found.rows, START)), 0.999).tolist()
        spans = list(zip(found.first.tolist(), found.last.tolist(), strict=True))
        edited, claimed, restored = {choice.first for choice in choices}, set[int](), []
        for (first, last), group in groupby(range(len(spans)), spans.__getitem__):
            rows = sorted(group, key=lambda row: -chances[row])
            best = rows[0]
            if chances[best] < min(threshold, _LIKELY) or _is_cashtag(tokens, first, last, found.rows[best]):
                continue
            if found.is_plain[best] and first in edited:
                continue
            slurs = [row for row in rows if found.forms[row] in self._never_write]
            is_slur = any(found.scores[row] > found.scores[best] - _SLUR_MARGIN or row == best for row in slurs)
            if chances[best] >= threshold and not is_slur:
                others = tuple((found.forms[row], chances[row]) for row in rows[1:] if row not in slurs)
                restored.append(Choice(first, last, found.forms[best], chances[best], "masked", others[:alternatives]))
            if chances[best] >= threshold or first < last:
                claimed.update(range(first, last + 1))
        return [choice for choice in choices if choice.first not in claimed and choice.last not in claimed] + restored


def _is_cashtag(tokens: Tokens, first: int, last: int, row: np.void) -> bool:
    """$HOP and $hop are tickers. $hit and $tupid, in lower case and exactly a sensitive word, are not."""
    start, end = tokens.starts[first], tokens.ends[last]
    if first < last or tokens.characters.folded[start] != ord("$") or row["digits"]:
        return False
    is_capitalized = end - start <= 6 and tokens.characters.classes[end - 1] & CAPITAL
    return bool(is_capitalized or not row["sensitive"] or row["cost"] > 1)
