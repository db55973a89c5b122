"""What people have decided about words. A model keeps one log of it, apart from its versions."""

import time
from collections.abc import Iterable
from typing import Literal, get_args

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from state.archive import Arrays
from state.errors import CorruptData, TmrwError
from state.model import Model
from state.storage.manifest import Manifest
from state.text.characters import fold

Action = Literal["pin", "reject", "protect", "watch", "forget"]
ACTIONS: tuple[Action, ...] = get_args(Action)

MAX_DECISIONS = 50_000  # In force at one time.
MAX_WORD_CHARACTERS = 100
MAX_FORM_CHARACTERS = 200
KEPT_UNDONE = 1000


class InvalidDecision(TmrwError, ValueError):
    """A decision that makes no sense, or that is past a limit."""


class UnknownDecision(TmrwError, LookupError):
    """There is no such decision to take back."""


class Decision(Struct, frozen=True, omit_defaults=True, gc=False):
    """Of two that disagree about a word, the later holds."""

    id: int
    time: float  # Seconds since 1970. Decisions that were made in one call share it.
    action: Action
    word: str  # Or a phrase. It is empty for a forgotten word, of which only `keys` are kept.
    form: str | None = None
    keys: tuple[str, ...] = ()  # In hexadecimal.
    undone: float | None = None


class Log(Struct, frozen=True):
    decisions: tuple[Decision, ...] = ()  # Oldest first.
    last_id: int = 0

    @classmethod
    def read(cls, model: Model, manifest: Manifest) -> Log:
        return cls.from_arrays(model.read(manifest.decisions)) if manifest.decisions else cls()

    def in_force(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.undone is None]

    def adding(self, drafts: Iterable[Decision]) -> tuple[Log, list[Decision]]:
        """The longer log, and each draft as it stands there. One that is already the last word is not added again."""
        now, added, outcome = time.time(), list[Decision](), list[Decision]()
        in_force = self.in_force()
        latest = {(fold(decision.word), decision.keys): decision for decision in in_force}
        for draft in drafts:
            subject = (fold(draft.word), draft.keys)
            last = latest.get(subject)
            if last is None or replace(draft, id=last.id, time=last.time) != last:
                added.append(replace(draft, id=self.last_id + len(added) + 1, time=now))
                latest[subject] = added[-1]
            outcome.append(latest[subject])
        if len(in_force) + len(added) > MAX_DECISIONS:
            raise InvalidDecision(f"a model holds at most {MAX_DECISIONS:,} decisions: undo some first")
        return Log((*self.decisions, *added), self.last_id + len(added)), list(dict.fromkeys(outcome))

    def undoing(self, number: int | None) -> tuple[Log, list[Decision]]:
        """The log with one decision taken back, or with no number all those of the last call. Also gives them."""
        in_force, now = self.in_force(), time.time()
        if number is None:
            chosen = [decision for decision in in_force if decision.time == in_force[-1].time]
        else:
            chosen = [decision for decision in in_force if decision.id == number]
        if not chosen:
            which = "no decision" if number is None else f"no decision {number}"
            raise UnknownDecision(f"there is {which} in force: tmrw review log lists them")
        undone = {decision.id: replace(decision, undone=now) for decision in chosen}
        decisions = [undone.get(decision.id, decision) for decision in self.decisions]
        dropped = {old for _, old in sorted((d.undone, d.id) for d in decisions if d.undone)[:-KEPT_UNDONE]}
        return Log(tuple(d for d in decisions if d.id not in dropped), self.last_id), list(undone.values())

    def to_arrays(self) -> Arrays:
        return {"log": np.frombuffer(msgspec.json.encode(self), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Log:
        try:
            return msgspec.json.decode(arrays["log"].tobytes(), type=cls)
        except (KeyError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise CorruptData(f"the model's decisions are damaged ({error}): restore a backup") from error


def decisions_of(model: Model) -> list[Decision]:
    """Those in force now."""
    return model.consistently(lambda manifest: Log.read(model, manifest)).in_force()
