"""Makes, lists and takes back a model's decisions. Learners, servers and relays may keep running."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from normalizer import forgetting, publishing
from normalizer.decisions.forgotten import ForgottenWords, keys_to_forget
from normalizer.preferences import as_words
from normalizer.reference import is_bundled
from state.decisions import (
    ACTIONS,
    MAX_DECISIONS,
    MAX_FORM_CHARACTERS,
    MAX_WORD_CHARACTERS,
    Action,
    Decision,
    InvalidDecision,
    Log,
)
from state.errors import Superseded
from state.model import Model
from state.storage.manifest import Manifest
from state.text.tokenizer import MARKUP, tokenize

Revision = Callable[[Log], tuple[Log, list[Decision]]]


class Review:
    """Each call is one atomic change, and returns the decisions that it made or took back.

    Bad input raises `InvalidDecision`, and an id that is not in force `UnknownDecision`. Both are `TmrwError`s.
    """

    def __init__(self, model: Model | str | os.PathLike[str]) -> None:
        self._model = model if isinstance(model, Model) else Model(model)

    def log(self) -> list[Decision]:
        """Oldest first, with the latest of those that were taken back."""
        return list(self._model.consistently(lambda manifest: Log.read(self._model, manifest)).decisions)

    def pin(self, variant: str, form: str) -> list[Decision]:
        return self.add("pin", [variant], form)

    def pin_many(self, pins: Mapping[str, str]) -> list[Decision]:
        return self._add([_draft("pin", variant, form) for variant, form in pins.items()])

    def reject(self, variant: str, form: str | None = None) -> list[Decision]:
        return self.add("reject", [variant], form)

    def protect(self, *words: str) -> list[Decision]:
        return self.add("protect", words)

    def watch(self, *names: str) -> list[Decision]:
        return self.add("watch", names)

    def forget(self, *words: str) -> list[Decision]:
        """It returns when the words are gone from all that is stored. If it is cut short, call it again."""
        return self.add("forget", words)

    def add(self, action: Action, words: Iterable[str], form: str | None = None) -> list[Decision]:
        """The same decision about each of these words or phrases."""
        if action not in ACTIONS:
            raise InvalidDecision(f"there is no action {action!r}: choose among {', '.join(ACTIONS)}")
        listed = as_words(words)
        if len(listed) > MAX_DECISIONS:
            raise InvalidDecision(f"that is {len(listed):,} words, and a model holds {MAX_DECISIONS:,} decisions")
        return self._add([_draft(action, word, form) for word in listed])

    def undo(self, id: int | None = None) -> list[Decision]:
        """With no id, all that the last call decided."""
        return self._revise(lambda log: log.undoing(id))

    def _add(self, drafts: list[Decision]) -> list[Decision]:
        if not drafts:
            raise InvalidDecision("there is nothing to decide: give a word")
        decisions = self._revise(lambda log: _adding(log, drafts))
        if drafts[0].action == "forget":
            forgetting.purge(self._model)
        return decisions

    def _revise(self, revise: Revision) -> list[Decision]:
        while True:
            with suppress(Superseded):
                return self._model.consistently(lambda manifest: self._swap(manifest, revise))

    def _swap(self, manifest: Manifest, revise: Revision) -> list[Decision]:
        if is_bundled(self._model):
            raise InvalidDecision("a bundled model cannot keep decisions: give --model, one made by tmrw learn or copy")
        before = Log.read(self._model, manifest)
        log, concerned = revise(before)
        if log == before:
            return concerned
        with self._model.change() as change:
            blob = change.stage("decisions", log.to_arrays())
            forgotten, keys = manifest.forgotten, ForgottenWords(log.in_force()).keys
            if not np.array_equal(keys, ForgottenWords(before.in_force()).keys):
                forgotten = change.stage("forgotten", {"keys": keys}) if len(keys) else None
            has_word_tables = self._model.store.shared
            if has_word_tables and manifest.current:
                publishing.stage_variants(change, self._model.snapshot_of(manifest.current))

            def enter(latest: Manifest) -> None:
                if latest.decisions == blob:
                    return  # The swap went through, and only its answer was lost.
                if latest.decisions != manifest.decisions or (has_word_tables and latest.current != manifest.current):
                    raise Superseded("the model changed meanwhile")
                latest.decisions, latest.forgotten = blob, forgotten

            change.apply(enter)
        return concerned


def _adding(log: Log, drafts: list[Decision]) -> tuple[Log, list[Decision]]:
    """The log must never spell a forgotten word."""
    if drafts[0].action == "forget":
        naming = ForgottenWords(drafts).among(_texts(log.decisions))
        log = replace(log, decisions=tuple(d for d in log.decisions if d.word not in naming and d.form not in naming))
    elif naming := ForgottenWords(log.in_force()).among(_texts(drafts)):
        raise InvalidDecision(f"{min(naming)!r} holds a forgotten word: undo that decision first")
    return log.adding(drafts)


def _texts(decisions: Iterable[Decision]) -> list[str]:
    return [text for decision in decisions for text in (decision.word, decision.form) if text]


def _draft(action: Action, word: str, form: str | None) -> Decision:
    if action == "pin" and form is None:
        raise InvalidDecision("a pin needs the form to write")
    if action not in ("pin", "reject") and form is not None:
        raise InvalidDecision(f"{action} takes no form")
    word = _checked("word or phrase", word, MAX_WORD_CHARACTERS)
    if action == "forget":
        kinds = tokenize([word]).kinds
        if len(kinds) != 1:
            raise InvalidDecision(f"a model stores {word!r} as {len(kinds)} words: give those to forget one by one")
        if kinds[0] >= MARKUP:
            raise InvalidDecision(f"{word!r} is no word: a model stores no handles, links or long numbers to forget")
        return Decision(0, 0.0, action, "", keys=keys_to_forget(word))
    return Decision(0, 0.0, action, word, None if form is None else _checked("form", form, MAX_FORM_CHARACTERS))


def _checked(what: str, text: str, limit: int) -> str:
    text = " ".join(text.split()).strip("\ufeff\u200b ")
    if not text:
        raise InvalidDecision(f"a {what} cannot be empty")
    if len(text) > limit:
        raise InvalidDecision(f"a {what} may have {limit} characters, and {text[:30]!r}... has {len(text):,}")
    if not text.isprintable() and any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise InvalidDecision(f"{text!a} holds a control character, or bytes that are not text")
    return text
