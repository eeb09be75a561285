"""Word embeddings for morphologically rich languages.

The public names load on first use, so that querying vectors never pays for importing the trainer.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from morphemb.compare.bilingual import BilingualExperiment
    from morphemb.compare.similarity import SimilarityExperiment
    from morphemb.compare.translation import TranslationExperiment
    from morphemb.corpus.build import build_corpus
    from morphemb.corpus.corpus import Corpus
    from morphemb.corpus.statistics import describe_corpus
    from morphemb.embeddings.training.bilingual import train_bilbowa
    from morphemb.embeddings.training.checkpoints import Checkpoints
    from morphemb.embeddings.training.monolingual import train
    from morphemb.io.parallel import read_parallel
    from morphemb.io.sources import Sentences
    from morphemb.languages.arabic.segmentation.joining import join_clitics
    from morphemb.metrics.lemmas import evaluate_lemmas
    from morphemb.metrics.lexicon import evaluate_lexicon
    from morphemb.metrics.similarity import compare_similarity, evaluate_similarity
    from morphemb.metrics.similarity_pairs import read_pairs
    from morphemb.runtime.errors import MorphembError
    from morphemb.text.buckwalter import from_buckwalter, to_buckwalter
    from morphemb.text.pipeline import Pipeline, Token
    from morphemb.text.preprocess import preprocess, preprocess_parallel
    from morphemb.vectors.bilingual import BilingualVectors, load
    from morphemb.vectors.entries import UnknownWordError
    from morphemb.vectors.importing import import_vectors
    from morphemb.vectors.vectors import Vectors

_MODULES = {
    "BilingualExperiment": "compare.bilingual",
    "BilingualVectors": "vectors.bilingual",
    "Checkpoints": "embeddings.training.checkpoints",
    "Corpus": "corpus.corpus",
    "MorphembError": "runtime.errors",
    "Pipeline": "text.pipeline",
    "Sentences": "io.sources",
    "SimilarityExperiment": "compare.similarity",
    "Token": "text.pipeline",
    "TranslationExperiment": "compare.translation",
    "UnknownWordError": "vectors.entries",
    "Vectors": "vectors.vectors",
    "build_corpus": "corpus.build",
    "compare_similarity": "metrics.similarity",
    "describe_corpus": "corpus.statistics",
    "evaluate_lemmas": "metrics.lemmas",
    "evaluate_lexicon": "metrics.lexicon",
    "evaluate_similarity": "metrics.similarity",
    "from_buckwalter": "text.buckwalter",
    "import_vectors": "vectors.importing",
    "join_clitics": "languages.arabic.segmentation.joining",
    "load": "vectors.bilingual",
    "preprocess": "text.preprocess",
    "preprocess_parallel": "text.preprocess",
    "read_pairs": "metrics.similarity_pairs",
    "read_parallel": "io.parallel",
    "to_buckwalter": "text.buckwalter",
    "train": "embeddings.training.monolingual",
    "train_bilbowa": "embeddings.training.bilingual",
}

__all__ = [
    "BilingualExperiment",
    "BilingualVectors",
    "Checkpoints",
    "Corpus",
    "MorphembError",
    "Pipeline",
    "Sentences",
    "SimilarityExperiment",
    "Token",
    "TranslationExperiment",
    "UnknownWordError",
    "Vectors",
    "build_corpus",
    "compare_similarity",
    "describe_corpus",
    "evaluate_lemmas",
    "evaluate_lexicon",
    "evaluate_similarity",
    "from_buckwalter",
    "import_vectors",
    "join_clitics",
    "load",
    "preprocess",
    "preprocess_parallel",
    "read_pairs",
    "read_parallel",
    "to_buckwalter",
    "train",
    "train_bilbowa",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
