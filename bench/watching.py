"""How well watched names are mended in real posts, and what a long watch list costs.

python -m bench.watching POSTS... [--model MODEL] [--set design] [--no-speed]

The labels are in watched-names.tsv. They cover every word and pair of words, in 2.9 million public posts, that lies
within two edits of a name (one for a name of five letters, three from ten letters on). The matcher was designed on
one set of names, and is reported on the other. The few spellings that it found further away are labelled too.
"""

import argparse
import gc
import time
from collections import Counter
from pathlib import Path

import numpy as np

from bench.product import read_corpus
from bench.report import heading, row
from normalizer import Decision, Normalizer, english
from normalizer.decisions.phrases import POSSESSIVE, canonical
from normalizer.decisions.sightings import uses_of
from normalizer.decisions.watching import Watcher
from normalizer.language import ENGLISH, Language
from normalizer.word_list import UNLISTED
from state.counting.counts import OPENING, TITLED, Counts, Tally
from state.model import Model
from state.snapshot import Snapshot
from state.text.characters import spell
from state.text.keys import KeyIndex
from state.text.tokenizer import tokenize
from tools.build_starter import THRESHOLD

_LABELS = Path(__file__).with_name("watched-names.tsv")
_BATCH, _TIMED_POSTS, _TURNS = 5000, 100_000, 5
_ONE_WORD_NAMES, _TWO_WORD_NAMES = 7000, 3000


def mend(snapshot: Snapshot, names: list[str], posts: list[str]) -> tuple[Counter[tuple[str, str]], Counts]:
    """The uses of each name and spelling that was mended to it, and the posts' counts."""
    watcher, mended, tally = Watcher(snapshot, names), Counter[tuple[str, str]](), Tally()
    for start in range(0, len(posts), _BATCH):
        tokens = tokenize(posts[start : start + _BATCH])
        tally.add(tokens)
        for choice, name in watcher.find(tokens, THRESHOLD):
            (text,) = spell(tokens.characters.folded, tokens.starts[[choice.first]], tokens.ends[[choice.last]])
            mended[names[name], canonical(text).removesuffix(POSSESSIVE)] += 1
    return mended, tally.counts()


def score(snapshot: Snapshot, chosen_set: str, posts: list[str]) -> Counts:
    rows = [line.split("\t")[1:] for line in _LABELS.read_text().splitlines() if line.startswith(chosen_set)]
    right, unscored = ({(cells[0], text) for cells in rows for text in cells[n].split(",") if text} for n in (1, 2))
    mended, counts = mend(snapshot, [cells[0] for cells in rows], posts)
    uses = uses_of([text + ending for _, text in right for ending in ("", POSSESSIVE)], counts)
    gold = {pair: total for pair in right if (total := uses[pair[1]] + uses[pair[1] + POSSESSIVE])}
    found = {pair: total for pair, total in mended.items() if pair not in unscored}
    heading(f"{len(rows)} names", "Misspellings", "Found", "Right, of those found")
    for unit, weigh in (("Distinct spellings", lambda uses: 1), ("Uses", lambda uses: uses)):
        hits = sum(weigh(min(total, gold[pair])) for pair, total in found.items() if pair in gold)
        in_all, made = (sum(map(weigh, side.values())) for side in (gold, found))
        row(unit, in_all, f"{hits / max(in_all, 1):.1%}", f"{hits / max(made, 1):.1%}")
    print("\nMissed:", ", ".join(sorted(text for _, text in gold.keys() - found.keys())))
    print("Wrong:", ", ".join(sorted(text for _, text in found.keys() - gold.keys())))
    return counts


def commonest_names(counts: Counts) -> list[str]:
    """Words that the posts mostly capitalize and the dictionary lacks as common words, and pairs of such words."""
    listed = Language.of(ENGLISH).word_list
    is_common = KeyIndex(listed.keys[listed.tiers[:, 0] < UNLISTED]).find(counts.keys) >= 0
    is_name = ~is_common & (counts.usage[:, TITLED] > 0.6 * (counts.frequency - counts.usage[:, OPENING]))
    is_name &= np.array([word.isalpha() for word in counts.words])
    names = counts.select(np.flatnonzero(is_name)).most_frequent(len(counts.keys), 1)
    pairs = names.near.tocoo()
    cells = np.argsort(-pairs.data, kind="stable")[:_TWO_WORD_NAMES]
    phrases = names.words[pairs.row[cells]] + " " + names.words[pairs.col[cells]]
    return [name.title() for name in (*names.words[:_ONE_WORD_NAMES], *phrases)]


def time_long_list(snapshot: Snapshot, names: list[str], posts: list[str]) -> None:
    """The best of several turns, by processor time. Each turn begins with nothing remembered."""
    lists = ([], [Decision(number, 0.0, "watch", name) for number, name in enumerate(names)])
    seconds = np.full((len(lists), 2), np.inf)
    for _ in range(_TURNS):
        for side, decisions in enumerate(lists):
            normalizer = Normalizer(snapshot).with_decisions(decisions)
            normalizer.warm_up()
            gc.freeze()
            for repeat in range(2):
                started = time.process_time()
                normalizer.normalize_column(posts)
                seconds[side, repeat] = min(seconds[side, repeat], time.process_time() - started)
    heading(f"{len(posts):,} posts", "Posts/s, no names", f"With {len(names):,} names", "Time added")
    for label, (without, with_names) in zip(("Unseen", "Seen before"), seconds.T, strict=True):
        row(
            label, *(f"{len(posts) / taken:,.0f}" for taken in (without, with_names)), f"{with_names / without - 1:.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("posts", nargs="+")
    parser.add_argument("--model", default=english.STARTER)
    parser.add_argument("--set", choices=("design", "report"), default="report")
    parser.add_argument("--no-speed", action="store_true")
    arguments = parser.parse_args()
    snapshot, posts = Model(arguments.model).snapshot(), read_corpus(arguments.posts)
    counts = score(snapshot, arguments.set, posts)
    if not arguments.no_speed:
        time_long_list(snapshot, commonest_names(counts), posts[:: max(1, len(posts) // _TIMED_POSTS)][:_TIMED_POSTS])


if __name__ == "__main__":
    main()
