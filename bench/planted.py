"""Plants invented spellings and names in a real stream: python -m bench.planted CORPUS..."""

import random
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from bench.product import command, read_corpus
from bench.report import heading, row
from normalizer import Normalizer, english
from normalizer.language import ENGLISH, Language
from state.counting.counts import OPENING, TITLED
from state.model import Model

_USES, _WORDS, _NAMES = 150, 50, 25


def invent(chance: random.Random) -> str:
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)) + chance.choice("kpx")


def misspell(word: str, chance: random.Random) -> str:
    place = chance.randrange(1, len(word))
    return word[:place] + chance.choice("qxzj") + word[place + 1 :] + chance.choice("zh")


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("--seed", default=7)
def main(corpus: Sequence[str], seed: int) -> None:
    """Each invention replaces a common word, or a common name, in 150 posts. The model has no labels."""
    chance, counts = random.Random(seed), Model(english.STARTER).snapshot().counts
    listed = Language.of(ENGLISH).word_list
    tiers = dict(zip(listed.words, listed.tiers.tolist(), strict=True))
    titled = counts.usage[:, TITLED] / (1 + counts.frequency - counts.usage[:, OPENING])
    known = [
        (word, share)
        for word, share in zip(counts.words[:3000], titled, strict=False)
        if len(word) > 3 and word.isalpha() and word in tiers
    ]
    words = chance.sample([word for word, share in known if share < 0.3 and tiers[word][0] <= 20][:400], 2 * _WORDS)
    names = chance.sample([word.title() for word, share in known if share > 0.6 and tiers[word][0] > 50], _NAMES)
    groups = {
        "Spellings like their word": {word: misspell(word, chance) for word in words[:_WORDS]},
        "Spellings with no likeness": {word: invent(chance) for word in words[_WORDS:]},
        "New names": {name: invent(chance).title() for name in names},
    }
    inventions = {word: spelling for group in groups.values() for word, spelling in group.items()}
    posts = read_corpus(corpus)
    places: dict[str, list[int]] = {word: [] for word in inventions}
    for number, post in enumerate(posts):
        for word in places.keys() & post.split():
            places[word].append(number)
    held_out = {}
    for word, spelling in inventions.items():
        chosen, pattern = (
            chance.sample(places[word], min(len(places[word]), _USES + 20)),
            re.compile(rf"(?<!\S){word}(?!\S)"),
        )
        held_out[word] = [pattern.sub(spelling, posts[number], 1) for number in chosen[_USES:]]
        for number in chosen[:_USES]:
            posts[number] = pattern.sub(spelling, posts[number], 1)
    with tempfile.TemporaryDirectory() as scratch:
        learn = command("learn", "-", "--format", "text", "--from-scratch", "--model", scratch)
        subprocess.run(learn, input="\n".join(posts).encode(), check=True)
        normalizer = Normalizer.load(Path(scratch))
        known_to = {(one.word, one.standard) for one in normalizer.new()}
    heading(
        "Planted",
        "In posts that were not learned, became their word",
        "Were left alone",
        "Served or suggested as their word",
    )
    for name, group in groups.items():
        outcomes = [
            next((edit.replacement.lower() == word.lower() for edit in result.edits if edit.original == spelling), None)
            for word, spelling in group.items()
            for result in normalizer.normalize_many(held_out[word])
        ]
        found = sum((spelling.lower(), word.lower()) in known_to for word, spelling in group.items())
        row(
            name,
            *(f"{outcomes.count(outcome) / len(outcomes):.1%}" for outcome in (True, None)),
            f"{found} of {len(group)}",
        )


if __name__ == "__main__":
    main()
