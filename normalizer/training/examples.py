"""Turns labels into examples: each use of a word that was judged, dealt into folds for cross-fitting."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from normalizer.context.joins import WholeWords, joinable_pairs
from normalizer.labels import LabelCounts, LabelledPost, Labels, Pairs, Span
from normalizer.language import Language
from state.counting.counts import Counts
from state.text.characters import spell
from state.text.tokenizer import CASE_MASK, LOWER, NUMBER, Tokens, tokenize

FOLDS = 5
Judgements = dict[tuple[int, int], Span]  # By a span's first and last token.


class Use(NamedTuple):
    word: str
    forms: tuple[str, ...]  # Any is right. A word that is kept is its own form.
    weight: float = 1.0


class Fold(NamedTuple):
    """A share of the labels."""

    posts: list[LabelledPost]
    uses: list[Use]
    counts: LabelCounts


def folds_of(labels: Labels, vocabulary: Counts, language: Language) -> list[Fold]:
    """A post stays whole, and so do a word's lines in a list."""
    random, whole_words = np.random.default_rng(0), WholeWords.of(vocabulary, language)
    listed_words = sorted({word for word, _ in labels.counts.listed})
    listed_in = dict(zip(listed_words, random.integers(FOLDS, size=len(listed_words)).tolist(), strict=True))
    texts = sorted({post.text for post in labels.posts})
    text_in = dict(zip(texts, (random.permutation(len(texts)) % FOLDS).tolist(), strict=True))
    bare = labels.counts.labelled  # Uses whose posts are gone, as in a migrated model.
    bare_uses = random.multinomial(list(bare.values()), [1 / FOLDS] * FOLDS) if bare else np.zeros((0, FOLDS), int)
    folds = []
    for number in range(FOLDS):
        posts = [post for post in labels.posts if text_in[post.text] == number]
        counts = LabelCounts(
            labelled=+Pairs(dict(zip(bare, bare_uses[:, number].tolist(), strict=True))),
            listed=Pairs({pair: n for pair, n in labels.counts.listed.items() if listed_in[pair[0]] == number}),
        )
        uses = [Use(word, (form,), n) for (word, form), n in counts.labelled.items()]
        uses += [Use(word, (form,), 0.5 * n) for (word, form), n in counts.listed.items()]
        for use, is_capitalized in _uses_in(*judge(posts, whole_words)):
            uses.append(use)
            counts.labelled[use.word, use.forms[0]] += 1
            counts.capitalized.update([(use.word, use.forms[0])] * is_capitalized)
        folds.append(Fold(posts, uses, counts))
    return folds


def right_shares(uses: Iterable[Use], words: Sequence[str], forms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """For each word and form: the share of the word's uses for which the form is right, and a weight for that."""
    right, totals = Counter[tuple[str, str]](), Counter[str]()
    for word, right_forms, weight in uses:
        totals.update({word: weight})
        right.update(dict.fromkeys(((word, form) for form in right_forms), weight))
    seen = np.array([totals[word] for word in words], float)
    shares = np.array([right[pair] for pair in zip(words, forms, strict=True)], float) / np.maximum(seen, 1e-9)
    return np.minimum(shares, 1), np.minimum(seen, np.sqrt(seen))


def judge(posts: Sequence[LabelledPost], whole_words: WholeWords) -> tuple[Tokens, Judgements]:
    """A span that overlaps a labelled one, and differs from it, is wrong to change."""
    tokens, judgements = tokenize([post.text for post in posts]), Judgements()
    for post, origin in zip(posts, tokens.characters.offsets.tolist(), strict=False):
        for span in post.spans:
            inside = np.arange(*tokens.starts.searchsorted([origin + span.start, origin + span.end]))
            words = inside[tokens.kinds[inside] <= NUMBER].tolist()
            marks = "".join(tokens.spell(np.setdiff1d(inside, words))) if len(inside) > len(words) else ""
            if 1 <= len(words) <= 2 and tokens.ends[inside[-1]] == origin + span.end and not marks.strip("'"):
                judgements[words[0], words[-1]] = span
            elif len(words) == 1 and marks == "." and not span.forms:  # An abbreviation that is right as it stands.
                judgements[words[0], words[0]] = span
    stays = Span(0, 0, ())
    for first in joinable_pairs(whole_words, tokens).tolist():
        if (first, first) in judgements or (first + 1, first + 1) in judgements:
            judgements.setdefault((first, first + 1), stays)
    for (first, last), span in list(judgements.items()):
        if last > first and span.forms and not span.is_optional:
            judgements |= {(token, token): stays for token in (first, last) if (token, token) not in judgements}
    return tokens, judgements


def _uses_in(tokens: Tokens, judgements: Judgements) -> Iterator[tuple[Use, bool]]:
    first, last = np.array(list(judgements), np.int64).reshape(-1, 2).T
    words = spell(tokens.characters.folded, tokens.starts[first], tokens.ends[last])
    cases = (tokens.cases[first] & CASE_MASK).tolist()
    for word, span, case in zip(words, judgements.values(), cases, strict=True):
        yield Use(word, span.forms or (word,)), case != LOWER
