"""Labelled data: `.norm` files of posts, `.jsonl` files of spans, and `.tsv` lists of variants with no context."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from normalizer.word_files import read_lines
from state import archive
from state.archive import Arrays
from state.errors import TmrwError
from state.text.characters import fold

Post = list[tuple[str, str]]  # Each token with its normal form. An empty form joins the token to the one before.
Pairs = Counter[tuple[str, str]]  # A word and its form, both folded. A word that is kept is its own form.


class Span(NamedTuple):
    start: int
    end: int
    forms: tuple[str, ...]  # Any of these is right. With none, the span is right as it stands.
    is_optional: bool = False  # It may also stay.


class LabelledPost(NamedTuple):
    """Nothing is known of what lies outside its spans."""

    text: str
    spans: list[Span]


@dataclass(frozen=True)
class LabelCounts:
    """What a ranker remembers of its labels. It holds words, and no posts."""

    labelled: Pairs = field(default_factory=Pairs)  # Uses in posts.
    capitalized: Pairs = field(default_factory=Pairs)  # Those of them that had a capital.
    listed: Pairs = field(default_factory=Pairs)  # Lines of lists.
    acronyms: Pairs = field(default_factory=Pairs)  # The pairs that are known to be acronyms.

    def __len__(self) -> int:
        return self.labelled.total() + self.listed.total()

    def __contains__(self, pair: tuple[str, str]) -> bool:
        return pair in self.labelled or pair in self.listed

    def __add__(self, other: LabelCounts) -> LabelCounts:
        return LabelCounts(*(mine + theirs for mine, theirs in zip(self._tables(), other._tables(), strict=True)))

    def without(self, words: set[str]) -> LabelCounts:
        return LabelCounts(*(Pairs({p: n for p, n in table.items() if p[0] not in words}) for table in self._tables()))

    def to_arrays(self) -> Arrays:
        arrays = {}
        for column, table in zip(fields(self), self._tables(), strict=True):
            pairs = sorted(table)
            arrays[f"{column.name}.variants"] = archive.from_lines(variant for variant, _ in pairs)
            arrays[f"{column.name}.forms"] = archive.from_lines(form for _, form in pairs)
            arrays[f"{column.name}.counts"] = np.array([table[pair] for pair in pairs], np.int64)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> LabelCounts:
        tables = {}
        for column in fields(cls):
            if table := archive.section(column.name, arrays):
                pairs = zip(archive.to_lines(table["variants"]), archive.to_lines(table["forms"]), strict=True)
                tables[column.name] = Pairs(dict(zip(pairs, table["counts"].tolist(), strict=True)))
        return cls(**tables)

    def _tables(self) -> list[Pairs]:
        return [getattr(self, column.name) for column in fields(self)]


@dataclass(frozen=True)
class Labels:
    posts: list[LabelledPost] = field(default_factory=list)
    counts: LabelCounts = field(default_factory=LabelCounts)  # Labels that come with no post.

    def __len__(self) -> int:
        return len(self.counts) + sum(len(post.spans) for post in self.posts)

    def __add__(self, other: Labels) -> Labels:
        return Labels(self.posts + other.posts, self.counts + other.counts)


class SpanRecord(msgspec.Struct):
    """A line of a `.jsonl` file of spans."""

    text: str
    start: int
    end: int
    kind: Literal["keep", "variant", "optional", "acronym", "masked"]
    forms: list[str] = []

    def as_post(self) -> LabelledPost:
        forms = () if self.kind == "keep" else tuple(" ".join(fold(form).split()) for form in self.forms)
        return LabelledPost(self.text, [Span(self.start, self.end, forms, self.kind == "optional")])


def read_labels(paths: Iterable[Path]) -> Labels:
    """Each file's ending says what it holds."""
    labels = Labels()
    for path in paths:
        if path.suffix.lower() == ".tsv":
            listed = Pairs((fold(word), fold(form or word)) for post in read_posts(path) for word, form in post)
            labels += Labels(counts=LabelCounts(listed=listed))
        elif path.suffix.lower() == ".jsonl":
            labels += Labels([record.as_post() for record in read_spans(read_lines(path), str(path))])
        else:
            labels += Labels(list(map(with_spans, read_posts(path))))
    return labels


def read_spans(lines: Iterable[str], name: str) -> Iterator[SpanRecord]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = msgspec.json.decode(line, type=SpanRecord)
            except msgspec.DecodeError as error:
                raise TmrwError(f"line {number} of {name} is not a labelled span: {error}") from None
            if not 0 <= record.start < record.end <= len(record.text):
                raise TmrwError(f"line {number} of {name} has a span that lies outside its text")
            yield record


def split_posts(lines: Iterable[str]) -> Iterator[list[list[str]]]:
    """The columns of each line of each post."""
    post: list[list[str]] = []
    for line in lines:
        if line.strip():
            post.append([column.strip(" ") for column in line.rstrip("\r\n").split("\t")])
        elif post:
            yield post
            post = []
    if post:
        yield post


def read_posts(path: Path) -> list[Post]:
    posts = list(split_posts(read_lines(path)))
    rows = [columns for post in posts for columns in post]
    # An editor may strip the tab from a merge's line, but merges are rare.
    if not rows or 2 * sum(len(columns) > 1 for columns in rows) <= len(rows):
        raise TmrwError(f"{path} holds no labels: write a token, a tab and its normal form on each line")
    return [[(columns[0], " ".join(columns[1].split()) if columns[1:] else "") for columns in post] for post in posts]


def with_spans(post: Post) -> LabelledPost:
    """Its tokens joined by spaces, with a span for each token or each run of merged tokens."""
    text, spans, start = " ".join(token for token, _ in post), list[Span](), 0
    for token, form in post:
        end = start + len(token)
        if form or not spans:
            spans.append(Span(start, end, (fold(form),) if form and fold(form) != fold(token) else ()))
        else:
            spans[-1] = spans[-1]._replace(end=end)
        start = end + 1
    return LabelledPost(text, spans)
