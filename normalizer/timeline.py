"""How watched names have been spelled over a model's window, bucket by bucket."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from normalizer.decisions.phrases import POSSESSIVE, canonical
from normalizer.decisions.sightings import candidates, uses_of
from normalizer.decisions.watching import Watcher
from normalizer.engine import Engine
from state import archive
from state.counting import counts
from state.counting.counts import Counts
from state.model import Model
from state.storage.manifest import Manifest


class Spelling(Struct):
    spelling: str
    confidence: float
    count: int  # In the window, with its possessive.
    counts: list[int]  # By bucket.


class WatchedName(Struct):
    name: str
    count: int  # Of the name as it is rightly spelled.
    counts: list[int]
    spellings: list[Spelling]  # The commonest first.


class Timeline(Struct):
    unit: str  # Of `starts`: "posts" for a post's ordinal, or "seconds" since 1970.
    starts: list[int]  # Of each bucket, the oldest first.
    posts: list[int]
    names: list[WatchedName]


def timeline(engine: Engine, model: Model, names: Sequence[str]) -> Timeline:
    """It reads the whole window, so it finds even a spelling that was used once, and takes seconds on a large one."""
    manifest = model.manifest()
    posts = manifest.posts_by_start()
    starts = sorted(posts)
    known = {name: {v.variant: v.confidence for v in engine.lexicon.get(canonical(name), [])} for name in names}
    listed = [text for name in names for text in (canonical(name), *known[name])]
    uses: defaultdict[str, Counter[int]] = defaultdict(Counter)
    if names:
        # A watcher of only these names is quick to ask, and misses nothing that the whole list's would find.
        watcher = Watcher(engine.snapshot, names)
        for start in starts:
            for text, count in _bucket_uses(model, start, watcher, listed).items():
                uses[text][start] = count
    for (text, name), confidence in engine.layer.mendings(list(uses), engine.threshold(engine.preferences)).items():
        if name in known and all(rules.leaves(text, name) for rules in engine.preferences.rules):
            known[name].setdefault(text, round(confidence, 3))

    def by_bucket(text: str) -> list[int]:
        return [uses[text][start] + uses[text + POSSESSIVE][start] for start in starts]

    watched = []
    for name in names:
        series = {text: by_bucket(text) for text in known[name]}
        spellings = [Spelling(text, known[name][text], sum(row), row) for text, row in series.items()]
        own = by_bucket(canonical(name))
        watched.append(WatchedName(name, sum(own), own, sorted(spellings, key=lambda s: (-s.count, s.spelling))))
    return Timeline(manifest.settings.window.unit, starts, [posts[start] for start in starts], watched)


def _bucket_uses(model: Model, start: int, watcher: Watcher, listed: list[str]) -> Counter[str]:
    """A bucket at a time, since a fast learner replaces some slice before a whole window can be read."""

    def read(manifest: Manifest) -> list[bytes]:
        return [model.store.read(part.blob) for part in manifest.slices if part.start == start]

    bucket = counts.total(Counts.from_arrays(archive.unpack(blob)) for blob in model.consistently(read))
    return candidates(watcher, bucket) | uses_of([*listed, *(text + POSSESSIVE for text in listed)], bucket)
