"""From settings to a model."""

from morphemb.vectors.vectors import Vectors
from nmt.data.vocabulary import UnitVocabulary
from nmt.models.embeddings.characters import CharacterEmbedding
from nmt.models.embeddings.composed import ComposedEmbedding
from nmt.models.embeddings.source import SourceEmbedding
from nmt.models.embeddings.units import UnitEmbedding
from nmt.models.lstm import LstmModel
from nmt.models.model import Model
from nmt.models.transformer import TransformerModel
from nmt.settings import Settings

ARCHITECTURES: dict[str, type[Model]] = {"lstm": LstmModel, "transformer": TransformerModel}


def _source_embedding(settings: Settings, vocabulary: UnitVocabulary, vectors: Vectors | None) -> SourceEmbedding:
    if settings.source_units == "characters":
        return CharacterEmbedding(vocabulary, settings.char_kernels, settings.optimizer == "adam")
    if settings.source_units == "composed":
        return ComposedEmbedding(vocabulary, settings.source_dim, vectors)
    return UnitEmbedding(vocabulary, settings.source_dim, settings.freeze, vectors, settings.compose_unseen)


def make_model(settings: Settings, source: UnitVocabulary, target: UnitVocabulary, vectors: Vectors | None) -> Model:
    return ARCHITECTURES[settings.architecture](settings, _source_embedding(settings, source, vectors), len(target))
