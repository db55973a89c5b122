"""A model's parts in the formats that other tools read."""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import scipy.sparse

from normalizer import Normalizer
from state.counting.counts import Counts
from state.model import Model
from state.text.tokenizer import EDGE
from stream.outputs.formulas import as_text_cell

_CHUNK = 4096


def _lines(lines: Iterable[str]) -> Iterator[bytes]:
    yield "".join(f"{line}\n" for line in lines).encode()


def _word2vec(by: str, model: Model, is_binary: bool) -> Iterator[bytes]:
    snapshot = model.snapshot()
    words, vectors = snapshot.counts.words, snapshot.vectors(by)
    ids, dimensions = np.flatnonzero((vectors.scales > 0) & (words != EDGE)), vectors.codes.shape[1]
    yield f"{len(ids)} {dimensions}\n".encode()
    layout = "%s" + " %.5g" * dimensions
    for start in range(0, len(ids), _CHUNK):
        chunk = ids[start : start + _CHUNK]
        if is_binary:
            yield b"".join(
                b"%b %b\n" % (word.encode(), row.tobytes())
                for word, row in zip(words[chunk], vectors[chunk].astype("<f4"), strict=True)
            )
        else:
            yield from _lines(
                layout % (word, *row) for word, row in zip(words[chunk], vectors[chunk].tolist(), strict=True)
            )


def _clusters(model: Model, _: bool) -> Iterator[bytes]:
    snapshot = model.snapshot()
    rows = sorted(
        zip(snapshot.path_entries(), snapshot.counts.frequency.tolist(), strict=True), key=lambda row: row[0][1]
    )
    return _lines(f"{path}\t{word}\t{count}" for (word, path), count in rows if word != EDGE)


def _lexicon(model: Model, _: bool) -> Iterator[bytes]:
    variants = sorted((v for found in Normalizer.load(model).lexicon.values() for v in found), key=lambda v: -v.count)
    return _lines(f"{as_text_cell(v.variant)}\t{as_text_cell(v.standard)}\t{v.confidence}\t{v.count}" for v in variants)


def _synonyms(model: Model, _: bool) -> Iterator[bytes]:
    """A search engine reads no context, so only variants that nearly always mean one word are listed."""
    lines = []
    for standard, variants in sorted(Normalizer.load(model).lexicon.items()):
        if sure := [variant.variant for variant in variants if variant.confidence >= 0.75]:
            lines.append(f"{', '.join(map(_for_solr, sure))} => {_for_solr(standard)}")
    return _lines(lines)


def _for_solr(term: str) -> str:
    return "".join(f"\\{character}" if character in "\\,=#" else character for character in term)


def _bigrams(model: Model, _: bool) -> Iterator[bytes]:
    counts: Counts = model.snapshot().counts if model.manifest().is_starter else model.window_counts()
    pairs, is_word = counts.near.tocoo(), counts.words != EDGE
    cells = np.flatnonzero(is_word[pairs.row] & is_word[pairs.col])
    cells = cells[np.argsort(-pairs.data[cells], kind="stable")]
    for start in range(0, len(cells), 64 * _CHUNK):
        chunk = cells[start : start + 64 * _CHUNK]
        columns = (counts.words[pairs.row[chunk]], counts.words[pairs.col[chunk]], map(str, pairs.data[chunk].tolist()))
        yield from _lines(map("\t".join, zip(*columns, strict=True)))


def _ppmi(model: Model, _: bool) -> Iterator[bytes]:
    buffer = io.BytesIO()
    scipy.sparse.save_npz(buffer, model.snapshot().ppmi, compressed=False)
    yield buffer.getvalue()


def _vocabulary(model: Model, _: bool) -> Iterator[bytes]:
    counts = model.snapshot().counts
    return _lines(f"{word}\t{count}" for word, count in zip(counts.words, counts.frequency.tolist(), strict=True))


EXPORTS: dict[str, Callable[[Model, bool], Iterator[bytes]]] = {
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
