"""What the model's features add to a CRF tagger: python -m bench.tagging DATA MODEL"""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import pycrfsuite

from bench.report import heading, row
from normalizer import Normalizer
from normalizer.evaluation import normalize_tokens
from normalizer.labels import split_posts
from state.features import Features, token_features
from state.model import Model
from state.snapshot import Snapshot

_VECTOR_SCALE = 3.0  # Unit vectors have small entries beside the other features' ones.
_SETTINGS = {"Base": (False, False), "+ Brown": (True, False), "+ vectors": (False, True), "+ both": (True, True)}


def describe(
    tokens: Sequence[str], snapshot: Snapshot, brown: bool, vectors: bool, normalizer: Normalizer | None
) -> list[Features]:
    learned = token_features(snapshot, tokens, brown, "skipgram" if vectors else None)
    forms = normalize_tokens(normalizer, [tokens])[0] if normalizer else None
    around: list[Features] = []
    for place, token in enumerate(tokens):
        shape = re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "0", re.sub("[A-Z]", "X", re.sub("[a-z]", "x", token))))
        around.append(
            {"word": token.lower(), "shape": shape} | {k: v for k, v in learned[place].items() if isinstance(v, str)}
        )
        if forms:
            around[-1]["normalized"] = forms[place].lower()
    described = []
    for place, token in enumerate(tokens):
        own: Features = {
            f"{name}{size}": piece
            for size in (1, 2, 3)
            for name, piece in (("start", token[:size].lower()), ("end", token[-size:].lower()))
        }
        own |= {name: _VECTOR_SCALE * value for name, value in learned[place].items() if isinstance(value, float)}
        for step in (-1, 0, 1):
            beside = around[place + step] if 0 <= place + step < len(tokens) else {"edge": "yes"}
            own |= {f"{step}:{name}": value for name, value in beside.items()}
        described.append(own)
    return described


def entities(tags: Sequence[str]) -> set[tuple[int, int, str]]:
    found: list[tuple[int, int, str]] = []
    for place, tag in enumerate(tags):
        if tag.startswith("I-") and found and found[-1][1:] == (place, tag[2:]):
            found[-1] = (found[-1][0], place + 1, tag[2:])
        elif tag != "O":
            found.append((place, place + 1, tag[2:]))
    return set(found)


def measure(train: Path, dev: Path, *features: object) -> float:
    """Entity F1 if the tags are of entities, or else accuracy."""
    sets = [
        [([row[0] for row in post], [row[-1] for row in post]) for post in split_posts(path.read_text().split("\n"))]
        for path in (train, dev)
    ]
    trainer, tagger = pycrfsuite.Trainer(params={"c2": 0.3, "max_iterations": 80}, verbose=False), pycrfsuite.Tagger()
    for tokens, tags in sets[0]:
        trainer.append(describe(tokens, *features), tags)  # type: ignore[arg-type]
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        tagger.open(file.name)
        pairs = [(tags, tagger.tag(describe(tokens, *features))) for tokens, tags in sets[1]]  # type: ignore[arg-type]
    if any(tag.startswith("B-") for tags, _ in pairs for tag in tags):
        spans = [(entities(gold), entities(guess)) for gold, guess in pairs]
        return round(200 * sum(len(a & b) for a, b in spans) / sum(len(a) + len(b) for a, b in spans), 1)
    return round(
        100 * sum(a == b for pair in pairs for a, b in zip(*pair, strict=True)) / sum(len(tags) for tags, _ in pairs), 1
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("model")
def main(data: Path, model: str) -> None:
    snapshot = Model(model).snapshot()
    speech = [data / f"tagging/ark-pos/oct27.{part}.conll" for part in ("train", "dev")]
    names = [data / f"tagging/wnut17-ner/{part}.conll" for part in ("train", "dev")]
    heading("Features", "ARK part of speech, accuracy", "WNUT17 entities, F1")
    for name, setting in _SETTINGS.items():
        row(name, *(measure(*files, snapshot, *setting, None) for files in (speech, names)))
    for name in ("Base", "+ both"):
        row(f"{name} + normalization", measure(*speech, snapshot, *_SETTINGS[name], Normalizer.load()), "")


if __name__ == "__main__":
    main()
