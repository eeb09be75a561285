"""The cells that experiments share: a corpus, and vectors trained on it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from morphemb.compare.cells import Cache, Cell, Record
from morphemb.compare.inputs import Text, changed_fields, pipeline_key
from morphemb.corpus.build import build_corpus
from morphemb.corpus.statistics import describe_corpus
from morphemb.embeddings.models.catalog import MODELS, model_class, sort_options
from morphemb.embeddings.settings import Settings
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline


def with_any_lemmas(pipeline: Pipeline) -> Pipeline:
    with suppress(MorphembError):  # the language has no analyser
        return pipeline.with_lemmas()
    return pipeline


def corpus_cell(text: Text, pipeline: Pipeline) -> Cell:
    def compute(cache: Cache, cell: Cell) -> Record:
        options: dict[str, Any] = {"threads": cache.threads, "progress": cache.progress, "encoding": text.encoding}
        corpus = build_corpus(text.sources(), cache.model(cell), pipeline, lemmas=False, force=True, **options)
        return describe_corpus(corpus)

    label = f"corpus: {pipeline.lang}, normalize {pipeline.normalize}, {pipeline.scheme}"
    return Cell("corpus", label, {"text": text.key, "pipeline": pipeline_key(pipeline)}, compute)


class Embeddings:
    """Vectors of one text. Each of `settings` applies to the models that have it."""

    def __init__(self, text: Text, pipeline: Pipeline, settings: Mapping[str, Any] | None) -> None:
        self.pipeline, self.settings = with_any_lemmas(pipeline), dict(settings or {})
        if "seed" in self.settings:
            raise MorphembError("The seed is not a setting here. Give one or more with --seeds.")
        self.dim = Settings(**sort_options(self.settings, Settings, *MODELS.values())[0]).dim
        self.corpus = corpus_cell(text, self.pipeline)

    def cell(self, name: str, seed: int, **overrides: Any) -> Cell:
        kind = model_class(name)
        if kind.needs_lemmas and not self.pipeline.has_lemmas:
            raise MorphembError(f"{name} needs lemmas, and {self.pipeline.lang} has no analyser. Choose other --rows.")
        common, own, *_ = sort_options({**self.settings, **overrides, "seed": seed}, Settings, kind, *MODELS.values())
        model = kind(**own)
        settings = model.settings(common)

        def compute(cache: Cache, cell: Cell) -> Record:
            from morphemb.embeddings.training.monolingual import train

            options = {**common, **own, "threads": cache.threads, "progress": cache.progress}
            vectors = train(name, cache.model(self.corpus), **options)
            vectors.save(cache.model(cell), force=True)
            return {"words": len(vectors), "losses": vectors.losses}

        label = f"vectors: {name} {settings.dim}, normalize {self.pipeline.normalize}, seed {seed}"
        key = {"model": name, "dim": settings.dim, "seed": seed, **changed_fields(settings), **vars(model)}
        return Cell("vectors", label, key, compute, [self.corpus])
