"""Labelled data: `.norm` files of posts, and `.tsv` files of variants with no context."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from normalizer.word_files import read_lines
from state.errors import TmrwError
from state.text.characters import fold

Post = list[tuple[str, str]]  # Each token with its normal form. An empty form joins the token to the one before.
Pairs = Counter[tuple[str, str]]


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
    labelled = [
        [(columns[0], " ".join(columns[1].split()) if columns[1:] else "") for columns in post] for post in posts
    ]
    return [[pair] for post in labelled for pair in post] if path.suffix.lower() == ".tsv" else labelled


def count_pairs(posts: Iterable[Post]) -> Pairs:
    return Counter((fold(token), fold(form)) for post in posts for token, form in without_merges(post))


def without_merges(post: Post) -> Post:
    """Tokens that take part in a merge are shown as unchanged, since the merge is no spelling of either."""
    merged = [not form for _, form in post] + [False]
    return [(token, token if merged[i] or merged[i + 1] else form) for i, (token, form) in enumerate(post)]
