"""The steps of the translation experiment."""

import json
from itertools import product
from typing import Unpack

import nmt
from morphemb.compare.embeddings import VectorSteps
from morphemb.compare.experiment import Experiment
from morphemb.compare.inputs import Bitext, TrainingText, pipeline_key, resolved
from morphemb.compare.published import is_ted_test
from morphemb.compare.settings import TRANSLATION_ROWS, TranslationPlan, TranslationPlanKeywords
from morphemb.compare.steps import Json, Step, StepStore
from morphemb.compare.translation import examples
from morphemb.compare.translation.report import translation_document
from morphemb.compare.translation.results import Scoring, TranslationResults
from morphemb.corpus.build import open_corpus
from morphemb.corpus.statistics import describe_corpus
from morphemb.io.memory import Sentences
from morphemb.io.options import ParallelOptions
from morphemb.io.parallel import ParallelInput
from morphemb.io.sources import TextInput
from morphemb.languages.registry import DEFAULT_SOURCE, DEFAULT_TARGET
from morphemb.metrics.rare_variants import CountedWord, count_words
from morphemb.runtime.outputs import replacing_file
from morphemb.runtime.settings import sort_settings
from morphemb.runtime.storage import read_strings, write_strings
from morphemb.text.pipeline import Pipeline
from nmt.folder import METRICS
from nmt.settings import choose_settings

OUTPUT = "test.output"


class TranslationExperiment(Experiment[TranslationResults]):
    """For each of `rows` and `seeds`, train vectors on `mono` and the source of `train`, and then a translator.

    `vectors` and `translator` hold settings of `morphemb.train` and `nmt.train`.
    """

    name = "translation"
    document = staticmethod(translation_document)

    def __init__(
        self,
        train: ParallelInput,
        dev: ParallelInput,
        test: ParallelInput,
        *,
        mono: TextInput | None = None,
        source_pipeline: Pipeline | None = None,
        target_pipeline: Pipeline | None = None,
        **options: Unpack[TranslationPlanKeywords],
    ) -> None:
        chosen, given = sort_settings(options, TranslationPlan, ParallelOptions)
        self.settings, reading = TranslationPlan(**chosen), ParallelOptions(**given)
        self.rows, self.seeds = self.settings.rows, self.settings.seeds
        self.source = source_pipeline or Pipeline(DEFAULT_SOURCE)
        self.target = (target_pipeline or Pipeline(DEFAULT_TARGET)).for_target()
        texts = {"train": train, "dev": dev, "test": test}
        self.texts = {role: Bitext(role, text, self.source, self.target, reading) for role, text in texts.items()}
        self.train, self.dev, self.test = self.texts.values()
        more = TrainingText.of("monolingual text", mono, self.source.lang, reading)
        self.vectors = VectorSteps(more + self.train.source, self.source, self.settings.vectors)
        self.data = [*more.files, *self.train.files, *self.dev.files, *self.test.files]
        self.options = resolved(self.settings)

    def vectors_step(self, row: str, seed: int) -> Step | None:
        model, seed = TRANSLATION_ROWS[row].vectors, self.seeds[0] if self.settings.share_vectors else seed
        return None if model is None else self.vectors.step(model, seed)

    def translator_step(self, row: str, seed: int) -> Step:
        preset, vectors = TRANSLATION_ROWS[row].preset or self.settings.preset, self.vectors_step(row, seed)
        overrides = {**self.settings.translator, **TRANSLATION_ROWS[row].settings, "seed": seed}
        if vectors is not None:
            overrides["source_dim"] = vectors.settings["dim"]
        elif "dim" in self.settings.vectors:
            overrides.setdefault("source_dim", self.vectors.dim)

        def compute(store: StepStore, step: Step) -> Json:
            folder = store.model(step)
            nmt.train(
                self.train.lines,
                self.dev.lines,
                folder,
                preset=preset,
                embeddings=None if vectors is None else store.model(vectors),
                source_pipeline=self.source,
                target_pipeline=self.target,
                device=store.device,
                threads=store.threads,
                resume=True,
                progress=store.progress,
                **overrides,
            )
            return {**nmt.describe_translator(folder), "curve": list(map(json.loads, read_strings(folder / METRICS)))}

        settings = resolved(choose_settings(preset, overrides))
        # A setting that has no effect on this row does not make it train again.
        if "bpe" not in (settings["source_units"], settings["target_units"]):
            del settings["bpe_merges"]
        if settings["source_units"] != "characters":
            del settings["char_kernels"]
        key = {"train": self.train.key, "dev": self.dev.key, **settings}
        key |= {"source": pipeline_key(self.source), "target": pipeline_key(self.target)}
        return Step("translator", f"translator: {row}, seed {seed}", key, compute, [vectors] if vectors else [])

    def output_step(self, row: str, seed: int) -> Step:
        """It repeats its translator's record, so that deleting a model loses no result."""
        trained = self.translator_step(row, seed)

        def compute(store: StepStore, step: Step) -> Json:
            translator = nmt.Translator.load(store.model(trained), store.device, store.threads)
            lines = translator.translate(self.test.lines.source)
            with replacing_file(store.folder(step) / OUTPUT) as staging:
                write_strings(staging, lines)
            return {"translations": lines, "translator": store.result(trained)}

        settings = {"source": self.test.source.key, **resolved(nmt.Search())}
        return Step("output", f"test output: {row}, seed {seed}", settings, compute, [trained])

    def statistics_step(self) -> Step:
        """Table 2, and how often each test word and its lemma occur in training."""
        pipeline = self.vectors.pipeline

        def compute(store: StepStore, step: Step) -> Json:
            train, test = self.train.lines.source, self.test.lines.source
            with open_corpus(Sentences(train), pipeline, lemmas=False, threads=store.threads) as corpus:
                sizes, learnt = {"train": describe_corpus(corpus, Sentences(test))}, corpus.pipeline
            for name in ("dev", "test"):
                text = Sentences(self.texts[name].lines.source)
                with open_corpus(text, learnt, lemmas=False, learn=False, threads=store.threads) as corpus:
                    sizes[name] = describe_corpus(corpus)
            return {"sizes": sizes, "words": count_words(train, test, pipeline) if pipeline.has_lemmas else []}

        settings = {name: text.source.key for name, text in self.texts.items()} | {"pipeline": pipeline_key(pipeline)}
        return Step("statistics", "statistics of the parallel text", settings, compute)

    def steps(self) -> list[Step]:
        corpus = [self.vectors.corpus] if any(TRANSLATION_ROWS[row].vectors for row in self.rows) else []
        outputs = [self.output_step(row, seed) for seed, row in product(self.seeds, self.rows)]
        return [self.statistics_step(), *corpus, *outputs]

    def gather(self, store: StepStore) -> TranslationResults:
        step = self.statistics_step()
        statistics = store.result(step) if store.finished(step) else {"sizes": {}, "words": []}
        words = [list(map(CountedWord._make, sentence)) for sentence in statistics["words"]]
        outputs = {row: {seed: self.output_step(row, seed) for seed in self.seeds} for row in self.rows}
        scoring = Scoring(store, outputs, self.test, self.target, words)
        rows = list(map(scoring.row, scoring.runs))
        translations = {row: scoring.translations(row) for row in scoring.runs}
        best = max(rows, key=lambda row: row.scores["paper"]["all"].bleu, default=None)
        trained = best and self.translator_step(best.row, best.seeds[0])
        return TranslationResults(
            texts=store.results({"embeddings": self.vectors.corpus}) | statistics["sizes"],
            sentences={name: len(lines) for name, lines in scoring.subsets.items()},
            rows=rows,
            claims=list(scoring.claims()),
            samples=examples.samples(self.test.lines, translations),
            gains=examples.gains(self.train.lines.source, self.test.lines, self.source, translations, words),
            attention=examples.attention(store, trained, best.row, self.test.lines.source, self.source)
            if best and trained
            else None,
            preset=self.settings.preset,
            share_vectors=self.settings.share_vectors,
            is_papers_test=is_ted_test(self.test.lines.target),
        )
