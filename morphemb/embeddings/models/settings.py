"""The settings that belong to one model. They are apart from the models, so that `--help` needs no Numba."""

from dataclasses import dataclass

from morphemb.embeddings.settings import MAX_DIM
from morphemb.runtime.errors import check_range
from morphemb.runtime.settings import Validated, setting

_MAX_NGRAM_LENGTH = 64
# As in fastText, models with n-grams start at a higher rate and draw rare words as negatives more often.
NGRAM_DEFAULTS = {"lr": 0.05, "noise_exponent": 0.5}
# For the same time, more negatives give hybrid more than further dimensions do.
HYBRID_PREFERRED = {"dim": 128, "negative": 10}
# For bilingual training, whose two sides must end in the space in which they were trained.
HYBRID_AS_COMPOSED = {
    "word_retention": 1,
    "output_weight": 0,
    "root_weight": 0,
    "feature_weight": 0,
    "centre": False,
    "damp": False,
}


@dataclass(frozen=True)
class MorphSettings(Validated):
    word_dim: int | None = setting(
        None, "Width of the word part; 0 leaves the lemma alone.", 0, MAX_DIM, automatic="half of --dim"
    )
    lemma_dim: int | None = setting(None, "Width of the lemma part.", 1, MAX_DIM, automatic="the rest of --dim")


@dataclass(frozen=True)
class NgramSettings(Validated):
    min_n: int = setting(3, "The shortest character n-gram.", 1, _MAX_NGRAM_LENGTH)
    max_n: int = setting(6, "The longest character n-gram.", 1, _MAX_NGRAM_LENGTH)
    buckets: int = setting(2_000_000, "Hash buckets for n-grams; only those in use take memory.", 1, 2**31 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("max_n", self.max_n, self.min_n, _MAX_NGRAM_LENGTH)


@dataclass(frozen=True)
class HybridSettings(NgramSettings):
    max_n: int = setting(5, "The longest character n-gram.", 1, _MAX_NGRAM_LENGTH)
    word_weight: float = setting(1.0, "The word row's share of the input.", 0, 1000)
    lemma_weight: float = setting(2.0, "The lemma row's share of the input.", 0.001, 1000)
    ngram_weight: float = setting(2.0, "The n-gram rows' share of the input.", 0, 1000)
    word_retention: float = setting(0.25, "How much of its word row a final vector keeps.", 0, 1)
    output_weight: float = setting(0.8, "How much of its lemma's output row a final vector gets.", 0, 1000)
    root_weight: float = setting(1.0, "How much a lemma takes from the related lemmas of its root.", 0, 10)
    feature_weight: float = setting(0.2, "The length of each feature's and clitic's row, beside the word's.", 0, 10)
    centre: bool = setting(True, "Subtract the mean vector.")
    damp: bool = setting(True, "Whiten partly: shrink each direction that has more than the mean variance.")
