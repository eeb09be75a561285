"""The steps that experiments share: a corpus, and vectors trained on it."""

from collections.abc import Mapping
from typing import Any

from morphemb.compare.inputs import TrainingText, pipeline_key, resolved
from morphemb.compare.settings import PAPER_PRESET
from morphemb.compare.steps import Json, Step, StepStore
from morphemb.corpus.build import build_corpus
from morphemb.corpus.statistics import describe_corpus
from morphemb.embeddings.models.catalog import MODELS, model_class
from morphemb.embeddings.settings import PRESETS, SkipgramSettings, left_to_size, with_preset
from morphemb.embeddings.training.monolingual import train
from morphemb.embeddings.training.sizing import RULES
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import sort_settings
from morphemb.text.pipeline import Pipeline


def corpus_step(text: TrainingText, pipeline: Pipeline) -> Step:
    def compute(store: StepStore, step: Step) -> Json:
        sources, options = text.sources()
        options |= {"lemmas": False, "force": True, "threads": store.threads, "progress": store.progress}
        return describe_corpus(build_corpus(sources, store.model(step), pipeline, **options))

    label = f"corpus: {pipeline.lang}, normalize {pipeline.normalize}, {pipeline.scheme}"
    return Step("corpus", label, {"text": text.key, "pipeline": pipeline_key(pipeline)}, compute)


def by_size(model: str, given: Mapping[str, Any]) -> Json:
    """For a step's key: the rule for each setting that the preset leaves to the size of the text."""
    return {
        name: {str(size): value for size, value in getattr(RULES[model], name).items()} for name in left_to_size(given)
    }


class VectorSteps:
    """Vectors of one text, with the paper's settings. Each of `overrides` applies to the models that have it."""

    def __init__(self, text: TrainingText, pipeline: Pipeline, overrides: Mapping[str, Any]) -> None:
        self.pipeline, self.overrides = pipeline.with_lemmas(required=False), dict(overrides)
        self.preset = self.overrides.pop("preset", PAPER_PRESET)
        self.dim = self.overrides.get("dim", SkipgramSettings.dim)
        self.corpus = corpus_step(text, self.pipeline)

    def step(self, name: str, seed: int, overrides: Mapping[str, Any] | None = None) -> Step:
        kind = model_class(name)
        if kind.needs_lemmas and not self.pipeline.has_lemmas:
            raise MorphembError(f"{name} needs lemmas, and {self.pipeline.lang} has no analyser. Choose other --rows.")
        given = with_preset(PRESETS, self.preset, {**self.overrides, **(overrides or {}), "seed": seed})
        common, own, *_ = sort_settings(given, SkipgramSettings, kind, *MODELS.values())
        model = kind(**own)
        settings = model.settings(common)

        def compute(store: StepStore, step: Step) -> Json:
            options = {**common, **own, "threads": store.threads, "progress": store.progress}
            vectors = train(name, store.model(self.corpus), preset=self.preset, **options)
            vectors.save(store.model(step), force=True)
            return {"words": len(vectors), "losses": vectors.losses}

        label = f"vectors: {name} {settings.dim}, normalize {self.pipeline.normalize}, seed {seed}"
        key = {"model": name, **resolved(settings), **resolved(model), **by_size(name, given)}
        return Step("vectors", label, key, compute, [self.corpus])
