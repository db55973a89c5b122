"""Fits the forest that judges disguised words: python -m tools.fit_masked SPANS.jsonl.xz POSTS.txt...

Real posts show what must stay, and the same posts with a word disguised at random show what to restore.
"""

import lzma
import random
import re
from collections import Counter
from pathlib import Path
from string import ascii_lowercase

import click
import numpy as np

from normalizer import Normalizer
from normalizer.forest import Forest
from normalizer.labels import read_spans
from normalizer.language_model import LanguageModel
from normalizer.masked.evidence import FEATURES, Evidence, Examiner
from normalizer.masked.unmasker import FOREST, START
from normalizer.ranker import Ranker
from normalizer.spelling.disguises import LOOK_ALIKES
from state import archive
from state.text.characters import fold
from state.text.tokenizer import tokenize

_REAL_POSTS, _SENSITIVE_POSTS, _ORDINARY_POSTS, _MOST_PER_WORD = 120_000, 16_000, 3000, 120
# Someone who asks for this kind of edit expects disguises, so they weigh far more here than their share of posts.
_PLAIN_WEIGHT, _MARKED_WEIGHT, _LABELLED_WEIGHT = 1.0, 0.5, 3.0
_OPTIONS = {"max_depth": 6, "num_leaves": 40, "num_iterations": 160, "learning_rate": 0.12, "lambda_l2": 3}
_WORD = re.compile(r"(?<!\S)[A-Za-z]{3,}(?=[\s,.!?]|$)")
_SHOWN = {letter: [shown for shown, meant in LOOK_ALIKES.items() if letter in meant] for letter in ascii_lowercase}
_CYRILLIC = dict(zip("aceiopsxyu", "асеіорѕхуü", strict=True))
_SOUNDS = dict(zip("aeiouyckgsl", ("eu", "aiu", "eyl", "uae", "ovae", "ie", "kq", "cq", "q", "z", "i"), strict=True))

Case = tuple[str, int, list[str]]  # A post, where a span of it starts, and the forms that are right for the span.


def marked(word: str) -> str:
    """A disguise with something other than ASCII letters in it."""
    at = random.randrange(1, len(word) - (len(word) > 3))
    way = random.choices(range(8), (4, 2, 7, 1.5, 1, 2, 1, 1))[0]
    if way == 0:
        return word[:at] + "*" + word[at + 1 :]
    if way == 1:
        stop = random.randint(at + 1, len(word))
        return word[:at] + "*" * (stop - at + random.choice((0, 0, 0, 0, 0, 1, -(stop - at > 1)))) + word[stop:]
    if way == 2:
        places = [i for i, letter in enumerate(word) if _SHOWN[letter]]
        chosen = random.sample(places, min(len(places), random.choice((1, 1, 1, 2, 2, 3))))
        shown = {i: random.choice(_SHOWN[word[i]][:2]) for i in chosen}
        return "".join(shown.get(i, letter) for i, letter in enumerate(word))
    if way == 3:
        return word[:at] + random.choice("#%@!$&^?-_.") + word[at + 1 :]
    if way == 4:
        return random.choice(" . -_").join(word)
    if way == 5:
        return word[:at] + random.choice("--..__'!\u200b\u200d\xad") + word[at:]
    if way == 6:
        return "".join(_CYRILLIC.get(letter, letter) if random.random() < 0.6 else letter for letter in word)
    return marked(misspelled(word)) if len(word) > 4 else word


def misspelled(word: str) -> str:
    at = random.randrange(random.random() > 0.08, len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    ways = {
        head + letter * random.choice((2, 2, 2, 3, 4, 6)) + tail: 5.0,
        head + tail: 4,
        head + random.choice(_SOUNDS.get(letter, "x")) + tail: 3,
        head + tail[:1] + letter + tail[1:]: 1.5,
        head + random.choice(ascii_lowercase) + tail: 0.7,
        head + letter + random.choice(ascii_lowercase) + tail: 1,
        word[0] + re.sub("[aeiou]", "", word[1:]): 0.7,
    }
    written = random.choices(list(ways), list(ways.values()))[0]
    return misspelled(written) if len(written) > 5 and random.random() < 0.12 else written


def disguised(posts: list[str], sensitive: set[str]) -> list[Case]:
    cases, uses, counts = list[Case](), Counter[str](), Counter[bool]()
    for post in posts:
        words = list(_WORD.finditer(post))
        hidden = [match for match in words if match[0].lower() in sensitive and uses[match[0].lower()] < _MOST_PER_WORD]
        is_sensitive = bool(hidden)
        if words and counts[is_sensitive] < (_SENSITIVE_POSTS if is_sensitive else _ORDINARY_POSTS):
            match = random.choice(hidden or words)
            word = match[0].lower()
            written = misspelled(word) if random.random() < 0.5 else marked(word)
            written = written.upper() if match[0].isupper() else written.capitalize() if match[0].istitle() else written
            uses[word], counts[is_sensitive] = uses[word] + 1, counts[is_sensitive] + 1
            cases.append((post[: match.start()] + written + post[match.end() :], match.start(), [word]))
    return cases


def examined(examiner: Examiner, posts: list[str]) -> tuple[Evidence, list[tuple[int, int]]]:
    """With each row's post, and its start in that post."""
    tokens = tokenize(posts)
    found = examiner.examine(tokens)
    post = tokens.offsets.searchsorted(found.first, "right") - 1
    starts = tokens.starts[found.first] - tokens.characters.offsets[post]
    return found, list(zip(post.tolist(), starts.tolist(), strict=True))


def case_rows(examiner: Examiner, cases: list[Case], plain: float, other: float) -> tuple[np.ndarray, ...]:
    found, places = examined(examiner, [text for text, _, _ in cases])
    kept = np.array([cases[post][1] == start for post, start in places])
    is_right = np.array([form in cases[post][2] for form, (post, _) in zip(found.forms, places, strict=True)])
    return found.rows[kept], is_right[kept], np.where(found.is_plain, plain, other)[kept]


def real_rows(examiner: Examiner, normalizer: Normalizer, posts: list[str]) -> tuple[np.ndarray, ...]:
    """A form is right if the normalizer makes it anyway. What is plainly a disguise has no label, and is left out."""
    found, places = examined(examiner, posts)
    results = normalizer.normalize_many(posts, threshold=0.4)
    made = {(post, e.start): fold(e.replacement) for post, result in enumerate(results) for e in result.edits}
    is_right = np.array([made.get(place) == form for place, form in zip(places, found.forms, strict=True)])
    rows = found.rows
    is_blatant = (rows["sensitive"] > 0) & (rows["cost"] < 3.2) & (rows["stars"] + rows["symbols"] > 0)
    is_blatant |= (rows["sensitive"] > 0) & (rows["cost"] < 1.6) & ~found.is_plain & (rows["edge_digits"] == 0)
    is_blatant |= (rows["separators"] >= 3) & (rows["cost"] <= 0.5 * rows["separators"] + 0.01)
    kept = ~np.isin(found.first, found.first[is_blatant])
    # One name or emote that a chat repeats all day must not count as a thousand.
    uses = Counter(zip(found.written, found.forms, strict=True))
    weights = np.array([uses[pair] ** -0.3 for pair in zip(found.written, found.forms, strict=True)])
    return rows[kept], is_right[kept], weights[kept]


@click.command()
@click.argument("spans", type=click.Path(exists=True, path_type=Path))
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(spans: Path, files: tuple[Path, ...]) -> None:
    random.seed(0)
    normalizer = Normalizer.load(never_write=[])
    snapshot = normalizer.snapshot
    examiner = Examiner(Ranker.of(snapshot).word_ranker(snapshot, LanguageModel.of(snapshot)).describer)
    posts = [post for path in files for post in path.read_text().split("\n")[:60_000]]
    random.shuffle(posts)
    sensitive = set(examiner.matcher.words[: examiner.matcher.targets.sensitive])
    records = read_spans(lzma.decompress(spans.read_bytes()).decode().split("\n"), spans.name)
    labelled = [(span.text, span.start, span.forms) for span in records if span.forms != ["?"]]
    parts = (
        real_rows(examiner, normalizer, posts[:_REAL_POSTS]),
        case_rows(examiner, disguised(posts[_REAL_POSTS:], sensitive), _PLAIN_WEIGHT, _MARKED_WEIGHT),
        case_rows(examiner, labelled, _LABELLED_WEIGHT, _LABELLED_WEIGHT),
    )
    click.echo("\n".join(f"{len(rows)} rows, {is_right.sum()} of them right" for rows, is_right, _ in parts))
    rows, is_right, weights = map(np.concatenate, zip(*parts, strict=True))
    forest = Forest.fit(rows, FEATURES, is_right.astype(float), weights, START, _OPTIONS)
    FOREST.write_bytes(archive.pack(forest.to_arrays()))


if __name__ == "__main__":
    main()
