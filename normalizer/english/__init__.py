"""The bundled English data, beside what every language has: labelled lists, and what is fitted to them."""

from pathlib import Path

FOLDER = Path(__file__).parent
LABEL_FREE_RANKER = FOLDER / "label-free-ranker.tmrw"
MODEL_LABELLED = FOLDER / "model-labelled.tsv"
ACRONYMS = FOLDER / "acronyms.tsv"
STARTER = FOLDER / "starter"
