"""The one tokenizer, for learning and for normalizing. It gives spans, and runs in linear time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from state.jit.kernel import kernel, step
from state.text.characters import (
    CAPITAL,
    CLASS_MASK,
    DIGIT,
    EMOJI_SUFFIX,
    FLAG_HALF,
    JOINER,
    LETTER,
    MARK,
    SPACE,
    UNSPACED,
    Characters,
    spell,
)
from state.text.characters import EMOJI as PICTOGRAPH
from state.text.keys import span_key

# A MASKED word has asterisks for letters (f**k). MARKUP is an HTML tag, or Markdown's marks of emphasis.
WORD, NUMBER, HASHTAG, EMOTICON, EMOJI, ENTITY, MASKED, MARKUP, PUNCTUATION = range(9)
MENTION, LINK, ADDRESS, FIGURE, OVERLONG, CAPPED = range(9, 15)
# Kinds from MENTION on are learned as one word each, so handles, links and phone numbers are never stored.
CAPPED_WORD = "<capped>"  # No text gives it. A learner puts it for a word that one author has used too often.
PLACEHOLDERS = ("<mention>", "<link>", "<address>", "<number>", "<long>", CAPPED_WORD)
EDGE = "<edge>"  # Stands before and after each post in the counts.

LOWER, TITLE, UPPER, MIXED = range(4)
OPENS_SENTENCE = 4  # Added to a token's case.
CASE_MASK = 3

MAX_WORD_LENGTH = 40
_MAX_NUMBER_LENGTH = 4
_MAX_PUNCTUATION_RUN = 3
_MAX_TAG_NAME = 10
_MIN_REDDIT_NAME = 3


def _points(text: str) -> np.ndarray:
    return np.array(list(map(ord, text)), np.uint32)


def _ascii_set(characters: str) -> np.ndarray:
    return np.isin(np.arange(128), _points(characters))


_INSIDE_WORD = _ascii_set("'-_./&+")
_INSIDE_NUMBER = _ascii_set(",:")
_AFTER_LINK = _ascii_set(".,;:!?')]}")
_NOT_IN_LINK = _ascii_set('"<>')
_EYES, _NOSES, _MOUTHS = _ascii_set(":;="), _ascii_set("-'^"), _ascii_set(")(][/\\|*$dpoxsc3")
_WIDE_EYES = _ascii_set("^-><*;@")
_SENTENCE_ENDS, _QUOTES, _EMPHASIS = _ascii_set(".!?:"), _ascii_set("\"'([*"), _ascii_set("*_~")
_SCHEME_END, _HTTP, _WWW = _points("://"), _points("http"), _points("www.")
_TWO_STARS = _points("**")
_DOMAIN_ENDINGS = _points(".com .org .net .edu .gov .io .co .ly .tv .uk .fm .info .app .dev ")
_PLACEHOLDER_POINTS = _points("".join(PLACEHOLDERS))
_PLACEHOLDER_OFFSETS = np.cumsum([0, *map(len, PLACEHOLDERS)])


class Tokens(NamedTuple):
    """A batch of posts. Post i holds tokens `offsets[i]:offsets[i + 1]`; spans index `characters`."""

    characters: Characters
    offsets: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    keys: np.ndarray
    kinds: np.ndarray
    cases: np.ndarray

    def spell(self, positions: np.ndarray) -> list[str]:
        """The words that these tokens are learned as."""
        starts, ends, kinds = self.starts[positions], self.ends[positions], self.kinds[positions]
        ends = np.where(kinds == PUNCTUATION, np.minimum(ends, starts + _MAX_PUNCTUATION_RUN), ends)
        words = spell(self.characters.folded, starts, ends)
        for i in np.flatnonzero(kinds >= MENTION).tolist():
            words[i] = PLACEHOLDERS[kinds[i] - MENTION]
        return words

    def of_posts(self, chosen: np.ndarray) -> Tokens:
        """The posts where the boolean array `chosen` is true."""
        lengths = np.diff(self.offsets)
        return self._select(np.repeat(chosen, lengths), np.append(0, lengths[chosen].cumsum()))

    def where(self, kept: np.ndarray) -> Tokens:
        """Every post, with only the tokens where the boolean array `kept` is true."""
        return self._select(kept, self.offsets - np.flatnonzero(~kept).searchsorted(self.offsets))

    def _select(self, kept: np.ndarray, offsets: np.ndarray) -> Tokens:
        columns = (column[kept] for column in (self.starts, self.ends, self.keys, self.kinds, self.cases))
        return Tokens(self.characters, offsets, *columns)


def tokenize(posts: Sequence[str]) -> Tokens:
    characters = Characters.of(posts)
    return Tokens(characters, *_tokenize(*characters))


@step
def _among(members: np.ndarray, point: int) -> bool:
    return point < 128 and members[point]


@step
def _alphanumeric(classes: np.ndarray, at: int, end: int) -> bool:
    return at < end and LETTER <= classes[at] & CLASS_MASK <= DIGIT


@step
def _begins(text: np.ndarray, at: int, end: int, prefix: np.ndarray) -> bool:
    matched = 0
    while matched < len(prefix) and at + matched < end and text[at + matched] == prefix[matched]:
        matched += 1
    return matched == len(prefix)


@step
def _entity_end(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> int:
    """The end of an HTML entity whose ampersand is at `at`, or `at` itself."""
    i = at + 2 if at + 1 < end and text[at + 1] == ord("#") else at + 1
    while i < at + 9 and _alphanumeric(classes, i, end):
        i += 1
    return i + 1 if at + 2 < i < end and text[i] == ord(";") else at


@step
def _word_end(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> int:
    """Letters and digits, with single marks between them: don't, u-turn, b/c, 4.50."""
    i = at + 1
    while i < end:
        kind = classes[i] & CLASS_MASK
        if LETTER <= kind <= MARK:
            i += 1
        elif kind == SPACE:
            break
        elif text[i] == ord("&") and _entity_end(text, classes, i, end) > i:
            after = _entity_end(text, classes, i, end)
            if text[i + 1] != ord("#") or not _alphanumeric(classes, after, end):
                break
            i = after  # An escaped apostrophe or accented letter.
        elif text[i] == ord("*") and _alphanumeric(classes, _run_end(text, i, end), end):
            i = _run_end(text, i, end)
        elif _alphanumeric(classes, i + 1, end) and not _begins(text, i + 1, end, _HTTP):
            between_digits = classes[i - 1] == DIGIT and classes[i + 1] == DIGIT
            if not (
                kind == JOINER or _among(_INSIDE_WORD, text[i]) or (between_digits and _among(_INSIDE_NUMBER, text[i]))
            ):
                break
            i += 1
        else:
            break
    return i


@step
def _name_end(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> int:
    while at < end and (LETTER <= classes[at] & CLASS_MASK <= UNSPACED or text[at] == ord("_")):
        at += 1
    return at


@step
def _mention_end(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> int:
    """Also the whole of @name.bsky.social and @name@server.example."""
    at = _name_end(text, classes, at, end)
    while _alphanumeric(classes, at + 1, end) and (
        text[at] == ord(".") or text[at] == ord("@") or text[at] == ord("-")
    ):
        at = _name_end(text, classes, at + 1, end)
    return at


@step
def _link_end(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> int:
    i = at
    while i < end and classes[i] != SPACE and not _among(_NOT_IN_LINK, text[i]):
        if text[i] >= 128 and classes[i] & CLASS_MASK > UNSPACED:
            break
        i += 1
    while i > at and _among(_AFTER_LINK, text[i - 1]):
        i -= 1
    return i


@step
def _is_domain(text: np.ndarray, start: int, stop: int) -> bool:
    dot = -1
    for i in range(start, stop):
        if text[i] == ord("."):
            dot = i
        elif text[i] == ord("/") and dot >= 0 and i > dot + 2 and text[dot + 1] > ord("9"):
            return True
    if dot < 0:
        return False
    for ending in range(len(_DOMAIN_ENDINGS) - (stop - dot)):
        if _DOMAIN_ENDINGS[ending + stop - dot] == ord(" ") and _begins(
            _DOMAIN_ENDINGS, ending, ending + stop - dot, text[dot:stop]
        ):
            return True
    return _begins(text, start, stop, _WWW)


@step
def _scan_word(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> tuple[int, int]:
    if text[at] == ord("u") and at + 1 < end and text[at + 1] == ord("/"):  # Reddit's u/name.
        stop = _mention_end(text, classes, at + 2, end)
        if stop - at - 2 >= _MIN_REDDIT_NAME:
            return MENTION, stop
    stop = _word_end(text, classes, at, end)
    letters, dotted, starred = 0, False, False
    for i in range(at, stop):
        letters += classes[i] & CLASS_MASK == LETTER
        dotted |= text[i] == ord(".")
        starred |= text[i] == ord("*")
    if stop < end and classes[stop] != SPACE:
        if _begins(text, stop, end, _SCHEME_END):
            return LINK, _link_end(text, classes, stop, end)
        if text[stop] == ord("@") and _alphanumeric(classes, stop + 1, end):
            domain_end = _mention_end(text, classes, stop + 1, end)
            if domain_end > _name_end(text, classes, stop + 1, end):
                return ADDRESS, domain_end
        if text[stop] == ord("/") and letters == 1 and stop == at + 1:
            return WORD, stop + 1  # w/
        if classes[stop] == EMOJI_SUFFIX and letters == 0:
            return EMOJI, _emoji_end(classes, stop - 1, end)  # A keycap.
    if letters == 0:
        return (NUMBER if stop - at <= _MAX_NUMBER_LENGTH else FIGURE), stop
    if dotted and _is_domain(text, at, stop):
        return LINK, _link_end(text, classes, stop, end)
    return (MASKED if starred else WORD), stop


@step
def _emoji_end(classes: np.ndarray, at: int, end: int) -> int:
    i = at + 1
    if classes[at] == FLAG_HALF and i < end and classes[i] == FLAG_HALF:
        i += 1
    while i < end and (classes[i] == EMOJI_SUFFIX or classes[i] == JOINER):
        i += 2 if classes[i] == JOINER and i + 1 < end and classes[i + 1] == PICTOGRAPH else 1
    return i


@step
def _run_end(text: np.ndarray, at: int, end: int) -> int:
    i = at + 1
    while i < end and text[i] == text[at]:
        i += 1
    return i


@step
def _emoticon_end(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> int:
    """The end of :-) or <3 or ^_^ at `at`, or `at` itself."""
    i = at + 1
    if i == end:
        return at
    if _among(_WIDE_EYES, text[at]) and text[i] == ord("_"):
        i = _run_end(text, i, end)
        return i + 1 if i < end and _among(_WIDE_EYES, text[i]) else at
    if text[at] == ord("<"):
        i += text[i] == ord("/")
        if i == end or text[i] != ord("3"):
            return at
    elif _among(_EYES, text[at]):
        i += _among(_NOSES, text[i])
        if i == end or not _among(_MOUTHS, text[i]):
            return at
    else:
        return at
    stop = _run_end(text, i, end)
    return at if _alphanumeric(classes, i, end) and _alphanumeric(classes, stop, end) else stop


@step
def _markup_end(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> int:
    """The end of <u>, </b>, <br/> or ** at `at`, or `at` itself."""
    if _among(_EMPHASIS, text[at]):
        stop = _run_end(text, at, end)
        return stop if stop - at <= _MAX_PUNCTUATION_RUN else at
    if text[at] != ord("<"):
        return at
    name = i = at + 2 if at + 1 < end and text[at + 1] == ord("/") else at + 1
    while i < name + _MAX_TAG_NAME and _alphanumeric(classes, i, end):
        i += 1
    stop = i + 1 if i < end and text[i] == ord("/") else i
    return stop + 1 if name < i and stop < end and text[stop] == ord(">") else at


@step
def _scan(text: np.ndarray, classes: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The kind and the end of the token that starts at `at`."""
    kind, point = classes[at] & CLASS_MASK, text[at]
    if kind in (LETTER, DIGIT):
        return _scan_word(text, classes, at, end)
    if kind == UNSPACED:  # Scripts written without spaces are learned a character at a time.
        stop = at + 1
        while stop < end and classes[stop] == MARK:
            stop += 1
        return WORD, stop
    if PICTOGRAPH <= kind <= EMOJI_SUFFIX or (at + 1 < end and classes[at + 1] == EMOJI_SUFFIX):
        return EMOJI, _emoji_end(classes, at, end)
    stop = _entity_end(text, classes, at, end) if point == ord("&") else _emoticon_end(text, classes, at, end)
    if stop > at:
        return (ENTITY if point == ord("&") else EMOTICON), stop
    stop = _markup_end(text, classes, at, end)
    if stop > at:
        return MARKUP, stop
    if _name_end(text, classes, at + 1, min(end, at + 2)) > at + 1:
        if point == ord("@"):
            return MENTION, _mention_end(text, classes, at + 1, end)
        if point == ord("#") or (point == ord("$") and classes[at + 1] != DIGIT):
            return HASHTAG, _name_end(text, classes, at + 1, end)
    stop = _run_end(text, at, end)
    opens_name = point == ord("@") or point == ord("#") or point == ord("$")
    return PUNCTUATION, stop - 1 if opens_name and stop > at + 1 and _name_end(
        text, classes, stop, end
    ) > stop else stop


@step
def _case_of(classes: np.ndarray, start: int, stop: int) -> int:
    capitals = small = 0
    for i in range(start, stop):
        capitals += classes[i] == LETTER + CAPITAL
        small += classes[i] == LETTER
    if capitals == 0:
        return LOWER
    if capitals == 1 and classes[start] == LETTER + CAPITAL:
        return TITLE
    return UPPER if small == 0 else MIXED


@kernel
def _tokenize(text: np.ndarray, classes: np.ndarray, posts: np.ndarray) -> tuple[np.ndarray, ...]:
    offsets = np.empty(len(posts), np.int64)
    starts, ends, keys = np.empty(len(text), np.int64), np.empty(len(text), np.int64), np.empty(len(text), np.int64)
    kinds, cases = np.empty(len(text), np.uint8), np.empty(len(text), np.uint8)
    offsets[0] = count = 0
    for post in range(len(posts) - 1):
        at, end, opens_sentence, is_emphasized = posts[post], posts[post + 1], True, False
        while at < end:
            if classes[at] == SPACE:
                opens_sentence |= text[at] == ord("\n")
                at += 1
                continue
            kind, stop = _scan(text, classes, at, end)
            if kind == MARKUP and text[at] == ord("*"):
                is_emphasized = stop < end and classes[stop] != SPACE and not is_emphasized
            elif kind == WORD and not is_emphasized and _begins(text, stop, end, _TWO_STARS):
                kind, stop = MASKED, _run_end(text, stop, end)  # With no emphasis to close, they hide letters: f***.
            if kind < PUNCTUATION and stop - at > MAX_WORD_LENGTH:
                kind = OVERLONG
            if kind >= MENTION:
                bounds = _PLACEHOLDER_OFFSETS[kind - MENTION :]
                keys[count] = span_key(_PLACEHOLDER_POINTS, bounds[0], bounds[1])
            else:
                keys[count] = span_key(text, at, min(stop, at + _MAX_PUNCTUATION_RUN) if kind == PUNCTUATION else stop)
            starts[count], ends[count], kinds[count] = at, stop, kind
            cases[count] = (_case_of(classes, at, stop) if kind == WORD else LOWER) + OPENS_SENTENCE * opens_sentence
            if kind == PUNCTUATION:
                opens_sentence = _among(_SENTENCE_ENDS, text[at]) or (opens_sentence and _among(_QUOTES, text[at]))
            elif kind != MENTION and kind != MARKUP:
                opens_sentence = kind in (EMOJI, EMOTICON, LINK)
            count += 1
            at = stop
        offsets[post + 1] = count
    return offsets, starts[:count], ends[:count], keys[:count], kinds[:count], cases[:count]
