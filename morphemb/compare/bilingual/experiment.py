"""The steps of the word translation experiment."""

from dataclasses import replace
from itertools import compress, product
from typing import Unpack

import numpy as np

from morphemb.compare.bilingual.report import bilingual_document
from morphemb.compare.bilingual.results import BilingualResults, Setup, chosen_pairs, score_setups
from morphemb.compare.embeddings import by_size, corpus_step
from morphemb.compare.experiment import Experiment
from morphemb.compare.inputs import Bitext, TrainingText, data_files, resolved
from morphemb.compare.maps import map_step, word_maps
from morphemb.compare.settings import (
    MAP_WORDS,
    PAPER_PRESET,
    PAPER_SCHEMES,
    BilingualPlan,
    BilingualPlanKeywords,
    Length,
)
from morphemb.compare.steps import Json, Step, StepStore, digest
from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.catalog import MODELS
from morphemb.embeddings.settings import BILINGUAL_PRESETS, bilingual_settings, with_preset
from morphemb.embeddings.training.bilingual import train_bilbowa
from morphemb.io.memory import Sentences
from morphemb.io.options import ParallelOptions
from morphemb.io.parallel import ParallelInput, within_length
from morphemb.io.sources import TextInput
from morphemb.io.tables import Columns
from morphemb.languages.language import UNSEGMENTED
from morphemb.languages.registry import DEFAULT_SOURCE, DEFAULT_TARGET
from morphemb.metrics.dictionary import read_dictionary
from morphemb.metrics.lexicon import LexiconScore, evaluate_lexicon
from morphemb.metrics.table_arguments import TableArgument
from morphemb.metrics.word_checks import in_script
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import sort_settings
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.bilingual import BilingualVectors

_ARRAYS = ("hits", "covered", "counts")


class BilingualExperiment(Experiment[BilingualResults]):
    """Train BilBOWA for each size, range of sentence lengths and scheme, and score it on `dictionary`.

    Skipgram always reads all the text; at most `pairs` pairs of each length tie the languages together. `columns` are
    those of the dictionary. `vectors` holds settings of `morphemb.train_bilbowa`.
    """

    name = "bilingual"
    document = staticmethod(bilingual_document)

    def __init__(
        self,
        parallel: ParallelInput,
        dictionary: TableArgument,
        *,
        mono_source: TextInput | None = None,
        mono_target: TextInput | None = None,
        source_pipeline: Pipeline | None = None,
        target_pipeline: Pipeline | None = None,
        columns: Columns | None = None,
        **options: Unpack[BilingualPlanKeywords],
    ) -> None:
        chosen, given = sort_settings(options, BilingualPlan, ParallelOptions)
        plan, reading = BilingualPlan(**chosen), ParallelOptions(**given)
        self.settings, self.encoding = plan, reading.encoding
        source = _prepared(source_pipeline or Pipeline(DEFAULT_SOURCE), plan)
        self.target = _prepared(target_pipeline or Pipeline(DEFAULT_TARGET), plan)
        has_choice = source.scheme == UNSEGMENTED and set(PAPER_SCHEMES) <= set(source.language.schemes)
        if plan.schemes and source.scheme != UNSEGMENTED and plan.schemes != (source.scheme,):
            raise MorphembError("Give --schemes or --src-scheme, not both.")
        schemes = plan.schemes or (PAPER_SCHEMES if has_choice else [source.scheme])
        self.sources = {each.scheme: each for each in (replace(source, scheme=name) for name in schemes)}
        self.parallel = Bitext("parallel text", parallel, source, self.target, reading)
        self.mono = (
            TrainingText.of("source text", mono_source, source.lang, reading),
            TrainingText.of("target text", mono_target, self.target.lang, reading),
        )
        self.data = [
            *self.parallel.files,
            *data_files("dictionary", dictionary),
            *self.mono[0].files,
            *self.mono[1].files,
        ]
        self.dictionary = read_dictionary(dictionary, (source.lang, self.target.lang), columns, reading.encoding)
        for words, side in zip(self.dictionary[:2], (source, self.target), strict=True):
            if not side.pretokenized and not in_script(words, side.language):
                raise MorphembError(
                    f"{self.dictionary.name} is swapped or in other languages: it needs {source.lang} in the first "
                    f"column and {self.target.lang} in the second. Give --columns, or --src-lang and --tgt-lang."
                )
        known = list(dict.fromkeys(self.dictionary.words))
        self.words = plan.words or known[len(known) // (2 * MAP_WORDS) :: max(1, len(known) // MAP_WORDS)][:MAP_WORDS]
        self.options = {
            name: getattr(plan, name) for name in ("presets", "dims", "lengths", "seeds", "pairs", "vectors")
        }
        self.options["schemes"] = list(self.sources)
        grid = map(Setup._make, product(plan.presets, plan.dims, plan.lengths, self.sources))
        self.setups = [setup for setup in grid if setup.preset == PAPER_PRESET or setup.dim == plan.dims[-1]]

    def pairs_step(self, scheme: str, length: Length) -> Step:
        """Lengths are counted after preprocessing, so each scheme gets other pairs."""
        texts = self.parallel.source + self.mono[0], self.parallel.target + self.mono[1]
        corpora = list(map(corpus_step, texts, (self.sources[scheme], self.target)))

        def compute(store: StepStore, step: Step) -> Json:
            count = len(self.parallel.lines.source)
            sizes = [np.diff(Corpus.load(store.model(corpus)).sentence_starts[: count + 1]) for corpus in corpora]
            fitting = np.flatnonzero(within_length(sizes[0], sizes[1], length[1], length[0]))
            if not len(fitting):
                raise MorphembError(
                    f"Under {scheme}, no pair has {length[0]} to {length[1]} tokens on both sides; the median source "
                    f"has {np.median(sizes[0]):.0f}. Choose other --lengths."
                )
            lines = np.sort(np.random.default_rng(0).permutation(fitting)[: self.settings.pairs])
            counts = {"available": len(fitting), "pairs": len(lines)}
            for side, size, corpus in zip(("source", "target"), sizes, corpora, strict=True):
                counts |= {f"{side}_tokens": int(size[lines].sum()), f"all_{side}": store.result(corpus)["tokens"]}
            return {"counts": counts, "lines": lines.tolist()}

        label = f"pairs: {length[0]}-{length[1]} tokens, {scheme}"
        return Step("pairs", label, {"length": length, "most": self.settings.pairs}, compute, corpora)

    def model_step(self, setup: Setup, seed: int) -> Step:
        chosen = self.pairs_step(setup.scheme, setup.length)
        options: Json = {**self.settings.vectors, "dim": setup.dim, "seed": seed}

        def compute(store: StepStore, step: Step) -> Json:
            is_pair = np.isin(np.arange(len(self.parallel.lines.source)), store.result(chosen)["lines"])
            source, target = (Sentences(list(compress(lines, is_pair))) for lines in self.parallel.lines)
            rest = [TrainingText.of_lines(list(compress(lines, ~is_pair))) for lines in self.parallel.lines]
            model = train_bilbowa(
                source,
                target,
                mono_source=(rest[0] + self.mono[0]).sources()[0],
                mono_target=(rest[1] + self.mono[1]).sources()[0],
                source_pipeline=self.sources[setup.scheme],
                target_pipeline=self.target,
                preset=setup.preset,
                threads=store.threads,
                progress=store.progress,
                encoding=self.encoding,
                **options,
            )
            model.save(store.model(step), force=True)
            return {"losses": {"source": model.source.losses, "target": model.target.losses} | model.training["losses"]}

        skipgram, cross = bilingual_settings(setup.preset, options)
        settings = {"preset": setup.preset, **resolved(skipgram), **resolved(cross)}
        settings |= by_size("bilbowa", with_preset(BILINGUAL_PRESETS, setup.preset, options))
        sides = {cross.source_model, cross.target_model}
        settings |= {
            name: resolved(kind()) | dict(kind.defaults) for name, kind in MODELS.items() if sides & {name, "auto"}
        }
        return Step("bilbowa", f"bilbowa: {setup}, seed {seed}", settings, compute, [chosen])

    def score_step(self, setup: Setup, seed: int) -> Step:
        trained = self.model_step(setup, seed)

        def compute(store: StepStore, step: Step) -> Json:
            score = evaluate_lexicon(BilingualVectors.load(store.model(trained)), self.dictionary)
            return vars(score) | {name: getattr(score, name).astype(int).tolist() for name in _ARRAYS}

        label = f"word translation: {setup}, seed {seed}"
        return Step("lexicon", label, {"dictionary": digest(self.dictionary[:2])}, compute, [trained])

    def _pairs_steps(self) -> dict[tuple[Length, str], Step]:
        return {
            (length, scheme): self.pairs_step(scheme, length)
            for length, scheme in product(self.settings.lengths, self.sources)
        }

    def _map_steps(self) -> dict[str, Step]:
        """For each preset's last setup, with the first seed."""
        last = {setup.preset: setup for setup in self.setups}.values()
        return {str(setup): map_step(self.model_step(setup, self.settings.seeds[0]), self.words) for setup in last}

    def steps(self) -> list[Step]:
        scores = [self.score_step(setup, seed) for seed, setup in product(self.settings.seeds, self.setups)]
        return [*self._pairs_steps().values(), *scores, *self._map_steps().values()]

    def gather(self, store: StepStore) -> BilingualResults:
        seeds, runs = self.settings.seeds, {}
        for setup in self.setups:
            results = store.results({seed: self.score_step(setup, seed) for seed in seeds})
            runs[setup] = {seed: _stored_score(result) for seed, result in results.items()}
        texts = [
            chosen_pairs(key[0], key[1], result["counts"]) for key, result in store.results(self._pairs_steps()).items()
        ]
        trained = store.results({str(setup): self.model_step(setup, seeds[0]) for setup in self.setups})
        curves = {name: result["losses"] for name, result in trained.items()}
        return BilingualResults(texts, *score_setups(runs), curves, word_maps(store.results(self._map_steps())))


def _stored_score(result: Json) -> LexiconScore:
    hits, covered, counts = (np.array(result[name]) for name in _ARRAYS)
    return LexiconScore(hits, covered, counts, result["dropped_entries"], result["signature"])


def _prepared(pipeline: Pipeline, plan: BilingualPlan) -> Pipeline:
    """Lower-cased as in `train_bilbowa`, and without stop words, as in the paper."""
    stop_words = None if plan.keep_stop_words else pipeline.stop_words or "builtin"
    keeps_case = pipeline.pretokenized or plan.vectors.get("keep_case")
    return replace(pipeline, lowercase=pipeline.lowercase or not keeps_case, stop_words=stop_words)
