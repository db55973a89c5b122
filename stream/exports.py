"""A model's parts in the formats that other tools read."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import scipy.sparse

from normalizer import Normalizer, Variant
from state.counting.counts import Counts
from state.model import Model
from state.snapshot import MIN_COUNT, Snapshot
from state.text.tokenizer import EDGE
from stream.outputs.formulas import as_text_cell

_CHUNK = 4096


@dataclass(frozen=True)
class Export:
    """A word that was used only once or twice may be a password or a name, so it stays in unless asked for."""

    model: Model
    is_binary: bool = False
    with_rare_words: bool = False

    @property
    def floor(self) -> int:
        return 0 if self.with_rare_words else MIN_COUNT

    def words_in(self, snapshot: Snapshot) -> np.ndarray:
        """Which words of the vocabulary may leave. That of a very young model holds rare words too."""
        return (snapshot.counts.frequency >= self.floor) | (snapshot.counts.words == EDGE)

    def variants(self) -> list[Variant]:
        found = chain.from_iterable(Normalizer.load(self.model).lexicon.values())
        return [variant for variant in found if variant.labelled or not 0 < variant.count < self.floor]


def _lines(lines: Iterable[str]) -> Iterator[bytes]:
    yield "".join(f"{line}\n" for line in lines).encode()


def _word2vec(by: str, export: Export) -> Iterator[bytes]:
    snapshot = export.model.snapshot()
    words, vectors = snapshot.counts.words, snapshot.vectors(by)
    ids = np.flatnonzero((vectors.scales > 0) & (words != EDGE) & export.words_in(snapshot))
    dimensions = vectors.codes.shape[1]
    yield f"{len(ids)} {dimensions}\n".encode()
    layout = "%s" + " %.5g" * dimensions
    for start in range(0, len(ids), _CHUNK):
        chunk = ids[start : start + _CHUNK]
        if export.is_binary:
            yield b"".join(
                b"%b %b\n" % (word.encode(), row.tobytes())
                for word, row in zip(words[chunk], vectors[chunk].astype("<f4"), strict=True)
            )
        else:
            yield from _lines(
                layout % (word, *row) for word, row in zip(words[chunk], vectors[chunk].tolist(), strict=True)
            )


def _clusters(export: Export) -> Iterator[bytes]:
    snapshot = export.model.snapshot()
    rows = sorted(
        zip(snapshot.path_entries(), snapshot.counts.frequency.tolist(), strict=True), key=lambda row: row[0][1]
    )
    return _lines(f"{path}\t{word}\t{count}" for (word, path), count in rows if word != EDGE and count >= export.floor)


def _lexicon(export: Export) -> Iterator[bytes]:
    variants = sorted(export.variants(), key=lambda v: -v.count)
    return _lines(f"{as_text_cell(v.variant)}\t{as_text_cell(v.standard)}\t{v.confidence}\t{v.count}" for v in variants)


def _synonyms(export: Export) -> Iterator[bytes]:
    """A search engine reads no context, so only variants that nearly always mean one word are listed."""
    by_standard = defaultdict(list)
    for v in export.variants():
        # Its tokenizer drops the signs at a word's ends: "w/" would rewrite every "w", and "&" would be rejected.
        if (
            not v.needs_context
            and v.variant[0].isalnum()
            and v.variant[-1].isalnum()
            and any(map(str.isalnum, v.standard))
        ):
            by_standard[v.standard].append(_for_solr(v.variant))
    return _lines(f"{', '.join(sure)} => {_for_solr(standard)}" for standard, sure in sorted(by_standard.items()))


def _for_solr(term: str) -> str:
    return "".join(f"\\{character}" if character in "\\,=#" else character for character in " ".join(term.split()))


def _bigrams(export: Export) -> Iterator[bytes]:
    model, manifest = export.model, export.model.manifest()
    counts: Counts = model.snapshot().counts if manifest.is_starter else model.window_counts()
    is_common = counts.frequency >= export.floor
    if manifest.current:  # The vocabulary also counts the starter's uses of a word.
        snapshot = model.snapshot()
        is_common |= np.isin(counts.keys, snapshot.counts.keys[export.words_in(snapshot)])
    pairs, is_word = counts.near.tocoo(), is_common & (counts.words != EDGE)
    cells = np.flatnonzero(is_word[pairs.row] & is_word[pairs.col])
    cells = cells[np.argsort(-pairs.data[cells], kind="stable")]
    for start in range(0, len(cells), 64 * _CHUNK):
        chunk = cells[start : start + 64 * _CHUNK]
        columns = (counts.words[pairs.row[chunk]], counts.words[pairs.col[chunk]], map(str, pairs.data[chunk].tolist()))
        yield from _lines(map("\t".join, zip(*columns, strict=True)))


def _ppmi(export: Export) -> Iterator[bytes]:
    snapshot, buffer = export.model.snapshot(), io.BytesIO()
    matrix, kept = snapshot.ppmi, export.words_in(snapshot)
    if not kept.all():
        contexts = np.tile(kept[: matrix.shape[1] // 4], 4)  # The commonest words, at each of four positions.
        matrix = matrix[np.flatnonzero(kept)][:, np.flatnonzero(contexts)]
    scipy.sparse.save_npz(buffer, matrix, compressed=False)
    yield buffer.getvalue()


def _vocabulary(export: Export) -> Iterator[bytes]:
    snapshot = export.model.snapshot()
    counts, kept = snapshot.counts, export.words_in(snapshot)
    rows = zip(counts.words[kept], counts.frequency[kept].tolist(), strict=True)
    return _lines(f"{word}\t{count}" for word, count in rows)


EXPORTS: dict[str, Callable[[Export], Iterator[bytes]]] = {
    "vectors": partial(_word2vec, "skipgram"),
    "svd": partial(_word2vec, "svd"),
    "lsa": partial(_word2vec, "lsa"),
    "clusters": _clusters,
    "lexicon": _lexicon,
    "synonyms": _synonyms,
    "bigrams": _bigrams,
    "ppmi": _ppmi,
    "vocabulary": _vocabulary,
}
