"""The settings of bilingual training, and its presets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from morphemb.embeddings.models.catalog import model_class, sort_options
from morphemb.embeddings.settings import Settings, check_number
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.bilingual import check_retrieval


@dataclass(frozen=True)
class CrossSettings:
    """A side's model may be "auto": hybrid where its language has lemmas, and fasttext otherwise.

    The passes are over the pairs, for each epoch of skipgram, and so set the ratio of the two kinds of work.
    """

    source_model: str = "auto"
    target_model: str = "auto"
    mean_passes: float = 2
    mean_weight: float = 1
    contrast_passes: float = 2
    contrast_weight: float = 10
    pair_sample: float = 1e-3
    retrieval: str = "csls-frequency"
    min_length: int = 1
    max_length: int | None = None
    max_ratio: float | None = None

    def __post_init__(self) -> None:
        for model in {self.source_model, self.target_model} - {"auto"}:
            model_class(model)
        for name in ("mean_passes", "contrast_passes"):
            check_number(self, name, float, 0, 1000)
        for name in ("mean_weight", "contrast_weight"):
            check_number(self, name, float, 1e-6, 1000)
        check_number(self, "pair_sample", float, 0, 1)
        check_number(self, "min_length", int, 1, 10**9)
        check_number(self, "max_length", int, self.min_length, 10**9)
        check_number(self, "max_ratio", float, 1, 10**9)
        check_retrieval(self.retrieval)
        if self.mean_passes == self.contrast_passes == 0:
            raise MorphembError("Nothing would tie the languages together: raise --mean-passes or --contrast-passes.")


PRESETS: Mapping[str, Mapping[str, Any]] = {
    "default": {"lr": 0.05, "epochs": 2, "min_count": 2},
    "paper": {
        "lr": 0.1,
        "epochs": 12,
        "min_count": 4,
        "source_model": "word2vec",
        "target_model": "word2vec",
        "mean_passes": 4,
        "contrast_passes": 0,
        "pair_sample": 1e-4,
        "retrieval": "cosine",
    },
}


def preset_settings(preset: str, options: Mapping[str, Any]) -> tuple[Settings, CrossSettings]:
    if preset not in PRESETS:
        raise MorphembError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    given = {name: value for name, value in options.items() if value is not None}
    common, cross = sort_options({**PRESETS[preset], **given}, Settings, CrossSettings)
    return Settings(**common), CrossSettings(**cross)
