"""Guards the starter's accuracy. A language model made these sentences up, and nothing may train on them."""

from collections import Counter
from pathlib import Path

ROWS = [line.split("\t") for line in (Path(__file__).parent / "made-up-sentences.tsv").read_text().splitlines()]


def test_sentences_that_are_right_stay_as_they_are(starter):
    texts = [text for _, text, *expected in ROWS if not expected]
    changed = [text for text in texts if starter.normalize(text).edits]
    assert len(texts) >= 175 and len(changed) <= 0.03 * len(texts), changed


def test_each_kind_of_variant_is_mended(starter):
    rows = [row for row in ROWS if len(row) == 3]
    missed = Counter(kind for kind, text, expected in rows if starter.normalize(text).text != expected)
    sizes = Counter(kind for kind, _, _ in rows)
    assert missed.total() <= 0.07 * len(rows) and all(missed[kind] <= 0.3 * sizes[kind] for kind in sizes), missed
