"""The models by name, and sorting a caller's keyword options into the settings that own them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from morphemb.embeddings.models.fasttext import FastText
from morphemb.embeddings.models.hybrid import Hybrid
from morphemb.embeddings.models.model import Model
from morphemb.embeddings.models.morph import Morph
from morphemb.embeddings.models.word2vec import Word2Vec
from morphemb.runtime.errors import MorphembError

MODELS: dict[str, type[Model]] = {model.name: model for model in (Word2Vec, Morph, FastText, Hybrid)}


def model_class(name: str) -> type[Model]:
    if name.lower() not in MODELS:
        raise MorphembError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")
    return MODELS[name.lower()]


def sort_options(options: Mapping[str, Any], *owners: type[Any]) -> list[dict[str, Any]]:
    """For each dataclass, the options that are its fields. None leaves a default."""
    names = [[field.name for field in fields(owner)] for owner in owners]
    known = dict.fromkeys(name for owned in names for name in owned)
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := given.keys() - known:
        raise MorphembError(f"This model has no setting {min(unknown)!r}. Its settings are {', '.join(known)}.")
    return [{name: given[name] for name in owned if name in given} for owned in names]
