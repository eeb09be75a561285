"""Tables 2 to 5 of Shapiro and Duh (2018): translation with each kind of source embeddings."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import nmt
from morphemb.compare.cells import Cache, Cell, Record
from morphemb.compare.embeddings import Embeddings
from morphemb.compare.experiment import Experiment, choose, choose_seeds
from morphemb.compare.inputs import Parallel, Paths, Text, changed_fields, pipeline_key
from morphemb.corpus.build import open_corpus
from morphemb.corpus.statistics import describe_corpus
from morphemb.io.sources import Sentences
from morphemb.metrics.rare_variants import count_words
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import read_strings, write_strings
from morphemb.text.pipeline import Pipeline
from nmt.folder import METRICS
from nmt.settings import DEFAULT_PRESET, Settings, choose_settings

OUTPUT = "test.output"
# The rows are told apart by these.
_SET_BY_ROWS = {"seed", "source_units", "freeze"}


class Row(NamedTuple):
    """`preset` is None where the user chooses it."""

    label: str
    vectors: str | None = None
    settings: Mapping[str, Any] = {}
    preset: str | None = None


ROWS = {
    "random": Row("random, words"),
    "bpe": Row("random, BPE", settings={"source_units": "bpe"}),
    "characters": Row("character CNN", settings={"source_units": "characters"}),
    "word2vec-fixed": Row("word2vec, fixed", "word2vec", {"freeze": True}),
    "word2vec": Row("word2vec, trained", "word2vec"),
    "morph-fixed": Row("morph, fixed", "morph", {"freeze": True}),
    "morph": Row("morph, trained", "morph"),
    "fasttext-fixed": Row("fastText, fixed", "fasttext", {"freeze": True}),
    "fasttext": Row("fastText, trained", "fasttext"),
    "hybrid": Row("hybrid, trained", "hybrid"),
    "default-random": Row("default preset, random", preset=DEFAULT_PRESET),
    "default-hybrid": Row("default preset, hybrid", "hybrid", preset=DEFAULT_PRESET),
}


class TranslationExperiment(Experiment):
    """For each of `rows` and `seeds`, train vectors on `mono` and the source of `train`, and then a translator.

    `preset` is for the paper's rows. `vectors` and `translator` hold settings of `morphemb.train` and `nmt.train`.
    """

    name = "translation"

    def __init__(
        self,
        train: Paths,
        dev: Paths,
        test: Paths,
        *,
        mono: Paths | None = None,
        rows: Sequence[str] | None = None,
        seeds: Sequence[int] = (1, 2, 3),
        preset: str = "small",
        vectors: Mapping[str, Any] | None = None,
        translator: Mapping[str, Any] | None = None,
        source_pipeline: Pipeline | None = None,
        target_pipeline: Pipeline | None = None,
        encoding: str | None = None,
    ) -> None:
        self.rows, self.seeds, self.preset = choose("row", rows, ROWS), choose_seeds(seeds), preset
        self.source, self.target = source_pipeline or Pipeline("ar"), target_pipeline or Pipeline("en")
        self.settings = dict(translator or {})
        if taken := _SET_BY_ROWS & self.settings.keys():
            raise MorphembError(f"{min(taken)} is not a setting here. Choose it with --rows or --seeds.")
        choose_settings(preset, self.settings)
        self.train, self.dev, self.test = (Parallel(p, encoding, self.source, self.target) for p in (train, dev, test))
        more = Text.of(mono, encoding)
        self.embeddings = Embeddings(more + self.train.side(0), self.source, vectors)
        self.data = more.records("monolingual text")
        self.data += self.train.records("train") + self.dev.records("dev") + self.test.records("test")
        self.options = {"rows": self.rows, "seeds": self.seeds, "preset": preset}
        self.options |= {"vectors": dict(vectors or {}), "translator": self.settings}

    def vectors_cell(self, row: str, seed: int) -> Cell | None:
        model = ROWS[row].vectors
        return None if model is None else self.embeddings.cell(model, seed)

    def translator_cell(self, row: str, seed: int) -> Cell:
        preset, vectors = ROWS[row].preset or self.preset, self.vectors_cell(row, seed)
        overrides = {**self.settings, **ROWS[row].settings, "seed": seed}
        if vectors is not None:
            overrides["source_dim"] = vectors.settings["dim"]
        elif "dim" in self.embeddings.settings:
            overrides.setdefault("source_dim", self.embeddings.dim)

        def compute(cache: Cache, cell: Cell) -> Record:
            folder = cache.model(cell)
            nmt.train(
                self.train.lines,
                self.dev.lines,
                folder,
                preset=preset,
                embeddings=None if vectors is None else cache.model(vectors),
                source_pipeline=self.source,
                target_pipeline=self.target,
                device=cache.device,
                threads=cache.threads,
                resume=True,
                progress=cache.progress,
                **overrides,
            )
            return {**nmt.describe_translator(folder), "curve": list(map(json.loads, read_strings(folder / METRICS)))}

        settings = {
            "train": self.train.key,
            "dev": self.dev.key,
            "source": pipeline_key(self.source),
            "target": pipeline_key(self.target),
            "changes": _changes(choose_settings(preset, overrides)),
        }
        needs = [] if vectors is None else [vectors]
        return Cell("translator", f"translator: {row}, seed {seed}", settings, compute, needs)

    def output_cell(self, row: str, seed: int) -> Cell:
        """It repeats its translator's record, so that deleting a model loses no result."""
        trained = self.translator_cell(row, seed)

        def compute(cache: Cache, cell: Cell) -> Record:
            translator = nmt.Translator.load(cache.model(trained), cache.device, cache.threads)
            lines = translator.translate(self.test.lines[0])
            write_strings(cache.folder(cell) / OUTPUT, lines)
            return {"translations": lines, "translator": cache.result(trained)}

        return Cell("output", f"test output: {row}, seed {seed}", {"source": self.test.side(0).key}, compute, [trained])

    def statistics_cell(self) -> Cell:
        """Table 2, and how often each test word and its lemma occur in training."""
        pipeline, texts = self.embeddings.pipeline, {"train": self.train, "dev": self.dev, "test": self.test}

        def compute(cache: Cache, cell: Cell) -> Record:
            options: dict[str, Any] = {"lemmas": False, "threads": cache.threads}
            train, test = self.train.lines[0], self.test.lines[0]
            with open_corpus(Sentences(train), pipeline, **options) as corpus:
                result: Record = {"train": describe_corpus(corpus, Sentences(test))}
                learnt = corpus.pipeline
                for name in ("dev", "test"):
                    with open_corpus(Sentences(texts[name].lines[0]), learnt, learn=False, **options) as held_out:
                        result[name] = describe_corpus(held_out)
                result["words"] = count_words(train, test, learnt) if learnt.has_lemmas else None
            return result

        settings = {name: text.side(0).key for name, text in texts.items()} | {"pipeline": pipeline_key(pipeline)}
        return Cell("statistics", "statistics of the parallel text", settings, compute)

    def cells(self) -> list[Cell]:
        corpus = [self.embeddings.corpus] if any(ROWS[row].vectors for row in self.rows) else []
        outputs = [self.output_cell(row, seed) for seed, row in product(self.seeds, self.rows)]
        return [self.statistics_cell(), *corpus, *outputs]

    def figures(self, cache: Cache) -> Record:
        from morphemb.compare.translation_results import translation_figures

        return translation_figures(self, cache)


def _changes(settings: Settings) -> Record:
    """What differs from the paper's settings, and has an effect."""
    changes = changed_fields(settings)
    if "bpe" not in (settings.source_units, settings.target_units):
        changes.pop("bpe_merges", None)
    if settings.source_units != "characters":
        changes.pop("char_kernels", None)
    return changes
