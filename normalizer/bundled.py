"""Opens the model that a user named: by its place, or a bundled one by its language."""

import os

from normalizer.language import ENGLISH, Language, language_in
from state.errors import TmrwError
from state.model import Model
from state.storage.manifest import Manifest


def model_at(location: Model | str | os.PathLike[str] | None, language: str | None = None) -> Model:
    """A model that exists must be in the `language`, if one is given."""
    wanted = Language.of(language or ENGLISH)
    model = location if isinstance(location, Model) else Model(location or wanted.starter)

    def check(manifest: Manifest) -> None:
        if manifest.language:
            own = Language.of(manifest.language)
        else:
            own = language_in(model.read(manifest.current.parts["ranker"])) if manifest.current else wanted
        if own.code != wanted.code:
            raise TmrwError(f"the model at {model.store.location} is in {own.name}: give a new one for {wanted.name}")

    if location and language and model.exists():
        model.consistently(check)
    return model
