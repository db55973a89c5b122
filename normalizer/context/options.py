"""The kernel that lists a batch's options, which are spans of tokens with a form each, and fills in their features."""

from typing import Any, NamedTuple

import numpy as np

from normalizer.context.features import CONTEXT_RECORD
from normalizer.context.network import ACTIVE_ROWS, REACH, WIDTH, Weights, gap_lift, read_gap
from normalizer.forest import lead
from normalizer.language_id import SHORT, SILENT, TELLING, Identifier, foreignness, has_own_word
from normalizer.language_model import LanguageModel, far_lifts, near_lifts
from normalizer.spelling.forms import accents_in
from normalizer.word_list import DICTIONARY
from normalizer.words.dictionary import NAME_SHARE
from normalizer.words.features import SHORTLIST_FEATURES
from normalizer.words.shortlists import Rows
from state.jit.kernel import kernel, step
from state.text.tokenizer import CASE_MASK, LOWER, NUMBER, OPENS_SENTENCE, TITLE, UPPER, WORD

_LOG_ODDS, _SHARE, _TIER, _SPACES, _LABELLED_SHARE, _ACCENTS_GAINED = map(
    list(SHORTLIST_FEATURES).index, ("log_odds", "share", "tier", "spaces", "labelled_share", "accents_gained")
)
# A word is left alone among foreign words, and in a foreign post unless those around it are plainly not.
_FOREIGN, _NATIVE, _LANGUAGE_REACH = 1.3, -0.7, 5
_HOPELESS = -4.5  # A real word's option is dropped if the network puts its log posterior below this.
_EVIDENT = 1.0  # Above this, the words that follow are read as following the form.
_SELDOM = 0.02
_NO_GAIN = 50.0  # For a word with no inflected form.
_SHOUTING = 0.4  # A post with a greater share of its words in capitals is shouted.
_NEARBY, _TOPIC_REACH = 20, 12  # Tokens.
_FUNCTION_WORDS, _COMMON_WORDS = 150, 10_000  # Ranks by frequency.
# An option's columns: its first and last token, its row in `Rows`, its kind, and two flags for writing its form.
FIRST, LAST, ENTRY, KIND, IS_NAME, IS_ELIDED = range(6)


class Passage(NamedTuple):
    """The tokens of a batch of posts, with no markup. Those of post i are `offsets[i]:offsets[i + 1]`."""

    text: np.ndarray
    offsets: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    keys: np.ndarray
    kinds: np.ndarray
    cases: np.ndarray
    ids: np.ndarray  # (2, tokens): of each token's shortlist, and of that for it together with the next, or -1.


class Background(NamedTuple):
    """What a snapshot knows of how words go together."""

    model: LanguageModel
    network: Weights
    identifier: Identifier
    titled: np.ndarray  # Each word's share of uses with a capital.
    formality: np.ndarray  # How much commoner each is in general use than in the stream.
    inflected: np.ndarray  # The network's id of each word with an added s, or 0.
    codes: np.ndarray  # Of the skip-gram vectors.
    inverse_norms: np.ndarray
    edge: int


class _Summary(NamedTuple):
    """Sums over the words of one post."""

    start: int
    end: int
    words: int
    unknown: int
    titled: int
    upper: int
    noise: float
    accents_lost: float
    formality: float
    is_finished: bool


@step
def _prior(values: np.ndarray) -> float:
    """A form's chance before the context. For a real word, the counts bound what labels may overstate."""
    chance = 1 / (1 + np.exp(-values[_LOG_ODDS]))
    return min(chance, values[_SHARE] + 0.005) if values[_TIER] <= DICTIONARY and values[_SHARE] >= 0 else chance


@step
def _is_seldom_wrong(values: np.ndarray, prior: float) -> bool:
    """Words such as "the" and "and" would be half the work, and no context makes an edit of one sure enough."""
    return prior < _SELDOM and values[_SHARE] >= 0 and values[_LOG_ODDS] < -1.5


@step
def _shortlist(entries: Rows, word: int) -> tuple[Any, Any]:
    first, size = (entries.spans[word, 0], entries.spans[word, 1]) if word >= 0 else (np.int32(0), np.int32(0))
    return np.int64(first), np.int64(first + size)


@step
def _summarize(
    formality: np.ndarray, passage: Passage, entries: Rows, post: int, own: np.ndarray, noise: np.ndarray
) -> _Summary:
    """Also fill in `noise`, each token's chance of being a variant."""
    start, end = passage.offsets[post], passage.offsets[post + 1]
    words = unknown = titled = upper = 0
    total, accents_lost, formal, has_full_stop = 0.0, 0.0, 0.0, False
    for token in range(start, end):
        has_full_stop |= (
            passage.text[passage.starts[token]] == ord(".") and passage.ends[token] == passage.starts[token] + 1
        )
        first, last = _shortlist(entries, passage.ids[0, token] if passage.kinds[token] <= NUMBER else -1)
        noise[token] = _prior(entries.values[first]) if last > first else 0
        total += noise[token]
        accents_lost += noise[token] if last > first and entries.values[first, _ACCENTS_GAINED] > 0 else 0
        if passage.kinds[token] == WORD:
            words += 1
            unknown += own[token] < 0
            formal += formality[own[token]] if own[token] >= 0 and noise[token] < 0.1 else 0
            titled += passage.cases[token] == TITLE
            upper += passage.cases[token] & CASE_MASK == UPPER
    is_finished = has_full_stop and passage.cases[start] == OPENS_SENTENCE + TITLE
    return _Summary(start, end, words, unknown, titled, upper, total, accents_lost, formal, is_finished)


@step
def _read_as_standard(passage: Passage, entries: Rows, post: _Summary, noise: np.ndarray, read: np.ndarray) -> None:
    """A neighbour that is probably a variant is read as its standard form. Among other variants, less will do."""
    for token in range(post.start, post.end):
        if noise[token] > 0.1 and noise[token] + 1.5 * (post.noise - noise[token]) / (post.words + 2) > 0.5:
            first, last = entries.ends[entries.spans[passage.ids[0, token], 0]]
            if first >= 0 and last >= 0:
                read[0, token], read[1, token] = last, first


@step
def _neighbour(read: np.ndarray, at: int, post: _Summary, edge: int) -> int:
    return read[at] if post.start <= at < post.end else edge


@step
def _touch(passage: Passage, token: int, other: int, post: _Summary) -> int:
    """The character of a neighbouring token that touches this one, or 0."""
    if not post.start <= other < post.end or passage.ends[min(token, other)] < passage.starts[max(token, other)]:
        return 0
    return min(128, passage.text[passage.starts[other] if other > token else passage.ends[other] - 1])


@step
def _is_quoted(passage: Passage, first: int, last: int, post: _Summary) -> bool:
    """Whether an apostrophe beside the span has a mate, which makes it a quotation mark."""
    marks = 0
    for token in range(max(post.start, first - 3 * _NEARBY), min(post.end, last + 3 * _NEARBY)):
        if passage.text[passage.starts[token]] == ord("'"):
            closes = _touch(passage, token, token - 1, post) > 0
            marks |= 2 * (token > last) if closes else 1 * (token < first)
    return marks == 3


@step
def _describe_place(
    row: Any, passage: Passage, titled: np.ndarray, first: int, last: int, post: _Summary, tokens: tuple[Any, Any]
) -> None:
    own, noise = tokens
    case, others = passage.cases[first] & CASE_MASK, max(1, post.words - 1)
    row.case, row.opens = case, passage.cases[first] >= OPENS_SENTENCE
    row.last_case = passage.cases[last] if last > first else -1
    row.words, row.noise = post.words, (post.noise - noise[first] + 0.2) / (post.words + 2)
    row.formality, row.is_finished = post.formality / (post.words + 2), post.is_finished
    row.unknown_share = (post.unknown - (own[first] < 0)) / (post.words + 1)
    row.titled_share = (post.titled - (passage.cases[first] == TITLE)) / others
    row.upper_share = (post.upper - (case == UPPER)) / others
    row.is_marked = case != LOWER and row.upper_share <= _SHOUTING and not (case == TITLE and row.opens)
    row.left_touch, row.right_touch = _touch(passage, first, first - 1, post), _touch(passage, last, last + 1, post)
    is_beside_mark = row.left_touch == ord("'") or row.right_touch == ord("'")
    row.elided = is_beside_mark and not _is_quoted(passage, first, last, post)
    row.left_kind = passage.kinds[first - 1] if first > post.start else -1
    row.right_kind = passage.kinds[last + 1] if last + 1 < post.end else -1
    row.capitals_beside = row.names_beside = row.unknown_beside = row.noise_beside = 0
    for other in (first - 1, last + 1):
        if post.start <= other < post.end and passage.kinds[other] <= NUMBER:
            row.capitals_beside += LOWER < passage.cases[other] < OPENS_SENTENCE
            row.names_beside = max(row.names_beside, titled[own[other]] if own[other] >= 0 else 0)
            row.unknown_beside += own[other] < 0
            row.noise_beside += noise[other]


@step
def _count_nearby(row: Any, passage: Passage, token: int, form: int, post: _Summary) -> None:
    row.repeats, row.form_nearby = -1, 0
    for other in range(max(post.start, token - _NEARBY), min(post.end, token + _NEARBY)):
        row.repeats += passage.ids[0, other] == passage.ids[0, token]
        row.form_nearby += form >= 0 and passage.ids[0, other] == form


@step
def _describe_topic(row: Any, background: Background, own: np.ndarray, token: int, form: int, post: _Summary) -> None:
    row.topic = row.nearest_topic = -1
    if form < _FUNCTION_WORDS or 0 <= own[token] < _COMMON_WORDS:
        return
    codes, total, count = background.codes, np.float32(0), 0
    for other in range(max(post.start, token - _TOPIC_REACH), min(post.end, token + _TOPIC_REACH)):
        if other != token and own[other] >= _FUNCTION_WORDS:
            product = np.int64(0)
            for axis in range(codes.shape[1]):
                product += np.int32(codes[form, axis]) * np.int32(codes[own[other], axis])
            cosine = product * background.inverse_norms[form] * background.inverse_norms[own[other]]
            total, count, row.nearest_topic = total + cosine, count + 1, max(row.nearest_topic, cosine)
    row.topic = total / count if count else -1


@step
def _is_name(row: Any) -> bool:
    is_unseen_name = row.form_titled < 0 and row.form_name_tier <= DICTIONARY < row.form_tier
    return (row.form_titled > NAME_SHARE or is_unseen_name) and row.spaces == 0


@step
def _note_what_tokens_say(passage: Passage, entries: Rows, post: _Summary, says: np.ndarray) -> None:
    """Of their language. A name says nothing: "São Paulo" is as much at home in English."""
    for token in range(post.start, post.end):
        first, last = _shortlist(entries, passage.ids[0, token])
        is_slang = last > first and entries.values[first, _LABELLED_SHARE] > 0.3
        says[token] = SHORT if is_slang or passage.ends[token] - passage.starts[token] <= 2 else TELLING
        if passage.kinds[token] != WORD or (passage.cases[token] == TITLE and 2 * post.titled <= post.words):
            says[token] = SILENT


@kernel
def list_options(background: Background, passage: Passage, entries: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Returns the options in order of token, and their rows of `CONTEXT_RECORD`."""
    size, most = len(passage.kinds), 0
    for span in range(2 * size):
        begin, end = _shortlist(entries, passage.ids[span & 1, span >> 1])
        most += end - begin
    rows = np.empty(most, CONTEXT_RECORD)
    model, network, titled, edge = background.model, background.network, background.titled, background.edge
    values, options, sides = rows.view(np.float32), np.empty((most, 6), np.int64), np.empty((most, 8), np.int32)
    own, read, says = np.empty(size, np.int32), np.empty((2, size), np.int32), np.empty(size, np.int32)
    identifier, keys = background.identifier, passage.keys
    advantages = np.empty(identifier.zipf.shape[1], np.int32)
    for token in range(len(own)):
        own[token] = read[0, token] = read[1, token] = (
            passage.ids[0, token] if passage.ids[0, token] < len(titled) else -1
        )
    noise, count = np.empty(len(own), np.float32), 0
    around, active, hidden = np.empty(2 * REACH, np.int32), np.empty(ACTIVE_ROWS, np.int64), np.empty(WIDTH, np.float32)
    for number in range(len(passage.offsets) - 1):
        post = _summarize(background.formality, passage, entries, number, own, noise)
        _read_as_standard(passage, entries, post, noise, read)
        accents, foreign, is_mixed = -1, 0.0, False  # These wait for a post's first option.
        for span in range(2 * post.start, 2 * post.end):
            first, last = span >> 1, span + 1 >> 1
            begin, end = _shortlist(entries, passage.ids[span & 1, first])
            if begin == end or passage.kinds[first] > NUMBER or _is_seldom_wrong(entries.values[begin], noise[first]):
                continue
            for place in range(REACH):
                around[place] = network.ids[_neighbour(read[0], first - REACH + place, post, edge)]
                around[REACH + place] = network.ids[_neighbour(read[1], last + 1 + place, post, edge)]
            as_written = network.ids[own[first]] if last == first else 0
            read_gap(network, around, active, hidden)
            own_lift, rare_lift = gap_lift(network, hidden, as_written), gap_lift(network, hidden, 0)
            nearby = np.inf
            for entry in range(begin, end):
                head, tail = network.ids[entries.ends[entry, 0]], network.ids[entries.ends[entry, 1]]
                form_lift = max(gap_lift(network, hidden, head), gap_lift(network, hidden, tail))
                log_prior = np.log(_prior(entries.values[entry]))
                is_comparable = (
                    as_written
                    and head
                    and entries.values[entry, _SPACES] == 0
                    and entries.values[entry, _TIER] <= DICTIONARY
                )
                if is_comparable and log_prior + form_lift - own_lift < _HOPELESS:
                    continue
                if accents < 0:
                    accents = accents_in(passage.text[passage.starts[post.start] : passage.ends[post.end - 1]])
                    _note_what_tokens_say(passage, entries, post, says)
                    foreign = foreignness(identifier, keys[post.start : post.end], says[post.start :], advantages)
                    is_mixed = identifier.is_often_mixed and has_own_word(identifier, keys[post.start : post.end])
                if nearby == np.inf:
                    start, stop = max(post.start, first - _LANGUAGE_REACH), min(post.end, last + _LANGUAGE_REACH + 1)
                    is_whole = stop - start == post.end - post.start
                    nearby = (
                        foreign if is_whole else foreignness(identifier, keys[start:stop], says[start:], advantages)
                    )
                is_foreign = nearby > _FOREIGN or (foreign > _FOREIGN and nearby > _NATIVE)
                if is_foreign and not (is_mixed and entries.values[entry, _LABELLED_SHARE] > 0.3):
                    continue
                if entry == begin and first == last and tail and log_prior + form_lift - own_lift > _EVIDENT:
                    read[0, first] = entries.ends[entry, 1]  # Or "c u" would count as evidence that "u" is right.
                for column in range(entries.values.shape[1]):
                    values[count * rows.itemsize // 4 + column] = entries.values[entry, column]
                row = rows[count]
                _describe_place(row, passage, titled, first, last, post, (own, noise))
                _count_nearby(row, passage, first, entries.ends[entry, 0] if head == tail else -1, post)
                _describe_topic(row, background, own, first, entries.ends[entry, 1], post)
                row.foreignness, row.foreign_nearby, row.posterior = foreign, nearby, log_prior
                row.accents, row.accents_lost = accents, post.accents_lost
                if post.accents_lost and first == last and entries.values[begin, _ACCENTS_GAINED] > 0:
                    row.accents_lost -= noise[first]
                row.network_lift, row.network_gain, row.rare_lift = form_lift, form_lift - own_lift, rare_lift
                inflected = background.inflected[own[first]] if as_written else 0
                row.inflected_gain = form_lift - gap_lift(network, hidden, inflected) if inflected else _NO_GAIN
                row.network_knows = (head > 0 and tail > 0) + 2 * (as_written > 0)
                options[count, FIRST], options[count, LAST], options[count, ENTRY] = first, last, entry
                options[count, KIND], options[count, IS_NAME] = entries.kinds[entry], _is_name(row)
                options[count, IS_ELIDED] = row.elided
                for side in range(2):
                    near = last + 1 if side else first - 1
                    is_inside = post.start <= near < post.end
                    sides[count, side] = _neighbour(read[side], near, post, edge)
                    sides[count, 2 + side] = (
                        _neighbour(read[side], near + 2 * side - 1, post, edge) if is_inside else -1
                    )
                    sides[count, 4 + side], sides[count, 6 + side] = (
                        entries.ends[entry, side],
                        own[last if side else first],
                    )
                count += 1
    _describe_fit(model, options[:count], sides[:count], rows[:count])
    return options[:count], rows[:count]


@kernel
def _describe_fit(model: LanguageModel, options: np.ndarray, sides: np.ndarray, rows: np.ndarray) -> None:
    """`sides` has left and right ids of: the near neighbours, the far ones, the form's ends and the span's own."""
    size = len(rows)
    # There are four blocks of pairs: the form to the left and to the right, and then the span as it stands.
    lefts, rights = np.empty((2, 4 * size), np.int32), np.empty((2, 4 * size), np.int32)
    for i in range(size):
        for reach in range(2):
            for block in range(2):
                at, ends = 2 * block * size + i, 4 + 2 * block
                lefts[reach, at], rights[reach, at] = sides[i, 2 * reach], sides[i, ends]
                lefts[reach, at + size], rights[reach, at + size] = sides[i, ends + 1], sides[i, 2 * reach + 1]
    near, far = near_lifts(model, lefts[0], rights[0], 2 * size), far_lifts(model, lefts[1], rights[1], 2 * size)
    scores, start = np.empty((2, size), np.float32), 0
    for i in range(size):
        row = rows[i]
        row.left_lift, row.right_lift, row.lift = near[i], near[size + i], near[i] + near[size + i]
        row.left_gain, row.right_gain = near[i] - near[2 * size + i], near[size + i] - near[3 * size + i]
        row.collocation = max(near[2 * size + i], near[3 * size + i])
        row.worse_gain = min(row.left_gain, row.right_gain)
        row.far_gain = far[i] + far[size + i] - far[2 * size + i] - far[3 * size + i]
        row.gain = row.left_gain + row.right_gain + 0.5 * row.far_gain
        scores[0, i], scores[1, i] = row.posterior + 0.5 * (row.lift + row.network_lift), row.topic
        row.posterior += 0.5 * (row.gain + row.network_gain)
        if i + 1 == size or options[i + 1, FIRST] + options[i + 1, LAST] != options[i, FIRST] + options[i, LAST]:
            for rival in range(start, i + 1):
                rows[rival].lead = lead(scores[0], start, i + 1, rival)
                rows[rival].topic_lead = lead(scores[1], start, i + 1, rival)
            start = i + 1
