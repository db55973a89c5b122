"""The normalizer that users call."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any, Self, Unpack

import msgspec
from msgspec import Struct

from normalizer.bundled import model_at
from normalizer.decisions.phrases import canonical
from normalizer.discoveries import Discovery, within
from normalizer.engine import Engine, Learned
from normalizer.following import Follower
from normalizer.preferences import Options, Preferences, as_plain_data, as_words
from normalizer.reference import Reference
from normalizer.results import Result, Variant
from normalizer.timeline import Timeline, timeline
from state.decisions import Decision, decisions_of
from state.errors import TmrwError
from state.model import Model
from state.snapshot import Snapshot

_BATCH_POSTS, _BATCH_CHARACTERS = 5000, 1_000_000


class Normalizer:
    """Answers from one snapshot in memory. Safe to share between threads.

    `threshold` is the confidence that an edit needs. Words and phrases in `protect` are never changed, and those in
    `pin` always become what it says. `never_write` replaces the built-in list of slurs.

    One that `load` made can be pickled, as a reference to its model and version.
    """

    def __init__(
        self, snapshot: Snapshot, *, never_write: Iterable[str] | None = None, **preferences: Unpack[Options]
    ) -> None:
        self._never_write = None if never_write is None else as_words(never_write)
        self._options, self._follows = as_plain_data(preferences), False
        chosen = Preferences().with_options(self._options)
        self._engine = _always(Engine(Learned(snapshot, self._never_write), chosen, (), None))
        self._pickled: bytes | None = None

    @classmethod
    def load(
        cls,
        model: Model | str | os.PathLike[str] | None = None,
        *,
        language: str | None = None,
        follow: bool = False,
        never_write: Iterable[str] | None = None,
        **preferences: Unpack[Options],
    ) -> Self:
        """The current version and decisions of a model in a folder or at a Redis URL, or else the bundled starter.

        `language` is a code such as "es", and chooses among the starters. With `follow`, a thread keeps it up to
        date with both for as long as it is in use.
        """
        opened = model_at(model, language)
        build = partial(
            cls, never_write=None if never_write is None else as_words(never_write), **as_plain_data(preferences)
        )
        if not follow:
            return build(opened.snapshot()).with_decisions(decisions_of(opened), opened)
        follower = Follower(opened, build)
        follower.load_now()
        follower.start()
        following = follower.current()._answering_from(lambda: follower.current()._engine())
        following._follows = True
        return following

    def with_decisions(self, decisions: Sequence[Decision], model: Model | None = None) -> Self:
        """The same version and options under other decisions. `model` is where a pickle will find the version."""
        old = self._engine()
        return self._answering_from(_always(Engine(old.learned, old.preferences, decisions, model or old.model, old)))

    @property
    def snapshot(self) -> Snapshot:
        return self._engine().snapshot

    @property
    def language(self) -> str:
        """Its code, or "und" for a language that is not bundled."""
        return self._engine().learned.decoder.language.code

    @property
    def version(self) -> int:
        return self._engine().version

    @property
    def decisions(self) -> Sequence[Decision]:
        """Those in force, oldest first."""
        return self._engine().decisions

    def normalize(self, text: str, **preferences: Unpack[Options]) -> Result:
        """Everything outside an edit comes back as it was. Options add to those given at loading."""
        _check_type(type(text))
        engine = self._engine()
        return engine.normalize([text], engine.preferences.with_options(preferences))[0]

    def normalize_many(self, texts: Iterable[str], **preferences: Unpack[Options]) -> list[Result]:
        """The same for many posts, a few times faster than one by one."""
        [results] = self.normalize_batches([texts], **preferences)
        return results

    def normalize_batches(
        self, batches: Iterable[Iterable[str]], **preferences: Unpack[Options]
    ) -> Iterator[list[Result]]:
        """Each batch's results as they are asked for, all from one version. The options are prepared once."""
        engine = self._engine()
        chosen = engine.preferences.with_options(preferences)
        for texts in batches:
            if isinstance(texts, str):
                raise TypeError("give a list of posts: for one post, call normalize")
            yield [result for batch in _batches(texts) for result in engine.normalize(batch, chosen)]

    def normalize_column[Value](self, values: Iterable[Value], **preferences: Unpack[Options]) -> list[Value | str]:
        """The normalized texts alone, as for a pandas column. Missing values stay as they are."""
        cells: list[Value | str] = list(values)
        rows = [row for row, cell in enumerate(cells) if isinstance(cell, str)]
        for row, result in zip(
            rows, self.normalize_many((str(cells[row]) for row in rows), **preferences), strict=True
        ):
            cells[row] = result.text
        return cells

    def warm_up(self) -> None:
        """Build now what the first queries would otherwise wait for."""
        self.normalize("qzx qzxw 2", pin={"qzx": "q"})
        engine = self._engine()
        _ = engine.learned.lexicon
        engine.layer.warm_up()

    @property
    def lexicon(self) -> dict[str, list[Variant]]:
        """Each standard word's spellings, commonest first, as decisions and the options given at loading leave them."""
        return self._engine().lexicon

    def variants(self, word: str) -> list[Variant]:
        return self.lexicon.get(canonical(word), [])

    def standard_forms(self, word: str) -> list[Variant]:
        """What this spelling usually stands for."""
        return self._engine().by_variant.get(canonical(word), [])

    @property
    def watched(self) -> list[str]:
        """The watched names."""
        return list(self._engine().layer.watched)

    def spellings(self, names: Iterable[str] | None = None) -> Timeline:
        """How these watched names, or else all, were spelled in each bucket of the model's window."""
        engine = self._engine()
        watched = {canonical(name): name for name in engine.layer.watched}
        wanted = watched if names is None else dict.fromkeys(map(canonical, as_words(names)))
        if unknown := wanted.keys() - watched.keys():
            raise TmrwError(f"{min(unknown)!r} is not watched: add it with tmrw review watch")
        if engine.model is None:
            raise TmrwError("a snapshot has no window: make the Normalizer with Normalizer.load")
        return timeline(engine, engine.model, [watched[name] for name in wanted])

    def new(self, since: str | timedelta | None = None) -> list[Discovery]:
        """The words, spellings and acronyms that the stream has brought, newest first.

        `since` keeps those first seen within a time such as "7d". Text that is no duration raises a `ValueError`.
        """
        return within(self._engine().discoveries, since)

    def __copy__(self) -> Self:
        copied = object.__new__(type(self))
        vars(copied).update(vars(self))
        return copied

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()  # Nothing in it can be changed.

    def __getstate__(self) -> bytes:
        if self._pickled is None:
            engine = self._engine()
            if engine.model is None:
                raise TypeError("a Normalizer is pickled as a reference to its model: make it with Normalizer.load")
            reference = Reference.to(engine.model, None if self._follows else engine.snapshot)
            decisions = None if self._follows else engine.decisions
            state = _Pickled(reference, self._never_write, dict(self._options), decisions)
            self._pickled = msgspec.json.encode(state)
        return self._pickled

    def __setstate__(self, pickled: bytes) -> None:
        state = _decode(pickled)
        self._never_write, self._options = state.never_write, Options(**state.options)  # type: ignore[typeddict-item]
        self._follows, self._pickled = state.decisions is None, pickled
        # A worker that fails while it unpickles a task can hang its pool, so the model is read at first use.
        source = cache(partial(_restore, pickled))
        self._engine = lambda: source()()

    def _answering_from(self, engine: Callable[[], Engine]) -> Self:
        other = self.__copy__()
        other._engine, other._follows, other._pickled = engine, False, None
        return other


class _Pickled(Struct):
    reference: Reference
    never_write: list[str] | None
    options: dict[str, Any]
    decisions: tuple[Decision, ...] | None  # None for one that follows its model.


def _decode(pickled: bytes) -> _Pickled:
    return msgspec.json.decode(pickled, type=_Pickled)


@lru_cache(2)
def _restore(pickled: bytes) -> Callable[[], Engine]:
    """A worker is sent the same pickle with each task, and loads the model only for the first."""
    state = _decode(pickled)
    model = state.reference.model()
    if state.decisions is None:
        return Normalizer.load(model, follow=True, never_write=state.never_write, **state.options)._engine
    normalizer = Normalizer(state.reference.snapshot(model), never_write=state.never_write, **state.options)
    return normalizer.with_decisions(state.decisions, model)._engine


def _always(engine: Engine) -> Callable[[], Engine]:
    return lambda: engine


def _check_type(kind: type) -> None:
    if not issubclass(kind, str):
        raise TypeError(f"a post must be a str, not {kind.__name__}: normalize_column lets missing values through")


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(texts)
    while posts := list(islice(rest, _BATCH_POSTS)):
        for kind in set(map(type, posts)):
            _check_type(kind)
        size = max(1, len(posts) * _BATCH_CHARACTERS // (1 + sum(map(len, posts))))
        yield from (posts[start : start + size] for start in range(0, len(posts), size))
