"""The models by name."""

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
