"""The routes that list, make and take back a model's decisions."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException

from normalizer import Decision, Review
from normalizer.reference import is_bundled
from state.decisions import MAX_DECISIONS, MAX_FORM_CHARACTERS, MAX_WORD_CHARACTERS, Action
from state.errors import TmrwError
from stream.follower import Follower
from stream.server.routes import route

Subject = Annotated[str, Meta(min_length=1, max_length=MAX_WORD_CHARACTERS)]


class Draft(Struct, forbid_unknown_fields=True):
    """Give a `word`, or several `words` that get the same decision. Each may be a phrase."""

    action: Action
    word: Subject | None = None
    words: Annotated[list[Subject], Meta(max_length=MAX_DECISIONS)] = []
    form: (
        Annotated[str, Meta(max_length=MAX_FORM_CHARACTERS, description="What a pin writes or a rejection bars.")]
        | None
    ) = None


class Decisions(Struct):
    decisions: list[Decision]


class Deciding:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._review = follower, Review(follower.model)
        self._writing = threading.Lock()  # Writes that raced would only have to start again.

    @route("GET", "/v1/decisions")
    def log(
        self,
        action: Literal[Action, "any"] = "any",
        limit: Annotated[int, Meta(ge=0, description="Only this many of the latest. 0 gives all.")] = 0,
    ) -> Decisions:
        """The decisions, oldest first, with the latest of those that were taken back"""
        return Decisions([decision for decision in self._review.log() if action in ("any", decision.action)][-limit:])

    @route("POST", "/v1/decisions", example={"action": "pin", "word": "brb", "form": "be right back"}, writes=True)
    def decide(self, body: Draft) -> Decisions:
        """Pin, reject, protect, watch or forget"""
        words = body.words if body.word is None else [body.word, *body.words]
        return self._write(lambda: self._review.add(body.action, words, body.form))

    @route("DELETE", "/v1/decisions/{id}", writes=True)
    def undo(self, id: Annotated[int, Meta(ge=1)]) -> Decisions:
        """Take a decision back"""
        return self._write(lambda: self._review.undo(id))

    def _write(self, change: Callable[[], list[Decision]]) -> Decisions:
        if is_bundled(self._follower.model):
            raise HTTPException(409, "a bundled model cannot keep decisions: serve one of your own with --model")
        with self._writing:
            concerned = change()
        # The caller's next request obeys the change. It is stored by now, so if this fails the next poll makes up.
        with suppress(TmrwError):
            self._follower.update_decisions()
        return Decisions(concerned)
