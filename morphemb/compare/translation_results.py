"""BLEU, significance and the claims, from the stored translations. Scoring is quick, but is kept in cells too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from morphemb.compare import published
from morphemb.compare.cells import Cache, Cell, Record, digest
from morphemb.compare.claims import Expectation, judge
from morphemb.compare.inputs import pipeline_key
from morphemb.compare.translation_examples import attention, gains, samples
from morphemb.metrics.bleu import Bleu, Scorer, compare_systems
from morphemb.metrics.rare_variants import CountedWord, rare_variant_lines
from morphemb.metrics.significance import TESTS

if TYPE_CHECKING:
    from morphemb.compare.translation import TranslationExperiment

_MODELS = ("word2vec", "morph", "fasttext")
_OUR_ROWS = ("hybrid", "default-random", "default-hybrid")
# Each claim compares pairs of rows.
_CLAIMS: list[tuple[str, Expectation, list[tuple[str, str]]]] = [
    ("Pretrained embeddings beat random ones", "better", [(model, "random") for model in _MODELS]),
    ("morph beats word2vec", "better", [("morph", "word2vec")]),
    ("fastText beats word2vec", "better", [("fasttext", "word2vec")]),
    ("morph and fastText do not differ significantly", "same", [("morph", "fasttext")]),
    ("Training the embeddings beats fixing them", "better", [(model, f"{model}-fixed") for model in _MODELS]),
    ("BPE beats random word embeddings", "better", [("bpe", "random")]),
    ("morph and fastText beat BPE", "better", [("morph", "bpe"), ("fasttext", "bpe")]),
    ("The character CNN does not beat random word embeddings", "no better", [("characters", "random")]),
]


class _Scoring:
    """The metric "paper" is multi-bleu on lower-cased tokens, and "sacrebleu" is its default on detokenised text."""

    def __init__(self, experiment: TranslationExperiment, cache: Cache, words: list[list[CountedWord]]) -> None:
        self.cache, self.target, self.references = cache, experiment.target, experiment.test.lines[1]
        self.metrics = {"paper": Bleu(multi_bleu=True, lowercase=True), "sacrebleu": Bleu(False, self.target.lowercase)}
        subsets = {"all": list(range(len(self.references))), "rare": rare_variant_lines(words)}
        self.subsets = {name: lines for name, lines in subsets.items() if lines}
        self._key = {"references": experiment.test.side(1).key, "subsets": digest(self.subsets)}
        self._key |= {"target": pipeline_key(self.target)}
        self.runs: dict[str, dict[int, Cell]] = {}
        for row in experiment.rows:
            cells = {seed: experiment.output_cell(row, seed) for seed in experiment.seeds}
            if finished := {seed: cell for seed, cell in cells.items() if cache.finished(cell)}:
                self.runs[row] = finished

    def _prepared(self, lines: Sequence[str], metric: str) -> Sequence[str]:
        return list(map(" ".join, self.target.tokenize_lines(lines))) if metric == "paper" else lines

    def translations(self, row: str, metric: str = "sacrebleu") -> list[Sequence[str]]:
        return [self._prepared(self.cache.result(cell)["translations"], metric) for cell in self.runs[row].values()]

    @cached_property
    def _scorers(self) -> dict[str, Scorer]:
        return {name: bleu.scorer([self._prepared(self.references, name)]) for name, bleu in self.metrics.items()}

    def scores(self, row: str) -> Record:
        """By metric, and then by subset."""

        def compute(cache: Cache, cell: Cell) -> Record:
            result: Record = {}
            for metric, bleu in self.metrics.items():
                references, runs = [self._prepared(self.references, metric)], {row: self.translations(row, metric)}
                for subset, lines in self.subsets.items():
                    comparison = compare_systems(references, runs, bleu, subset=lines)
                    score = {key: value for key, value in asdict(comparison.systems[0]).items() if "p_value" not in key}
                    del score["name"]
                    result.setdefault(metric, {})[subset] = {**score, "signature": comparison.signatures["bleu"]}
            return result

        return self.cache.derive(Cell("bleu", f"BLEU: {row}", self._key, compute, list(self.runs[row].values())))

    def p_values(self, first: str, second: str) -> Record:
        """By metric, and then by subset: multeval's approximate randomisation, over all the runs of both rows."""
        test, shuffles = TESTS["randomization"]

        def compute(cache: Cache, cell: Cell) -> Record:
            result: Record = {}
            for metric, scorer in self._scorers.items():
                runs = (self.translations(row, metric) for row in (second, first))
                old, new = (np.stack(list(map(scorer.statistics, lines))) for lines in runs)
                for subset, lines in self.subsets.items():
                    p_value = test(old[:, lines], new[:, lines], scorer.scores, shuffles, 1)
                    result.setdefault(metric, {})[subset] = p_value
            return result

        needs = [*self.runs[first].values(), *self.runs[second].values()]
        settings = {**self._key, "first_runs": len(self.runs[first])}
        return self.cache.derive(Cell("significance", f"{first} against {second}", settings, compute, needs))

    def compare(self, first: str, second: str, metric: str = "paper", subset: str = "all") -> Record | None:
        if first not in self.runs or second not in self.runs or subset not in self.subsets:
            return None
        new, old = (self.scores(row)[metric][subset]["bleu"] for row in (first, second))
        name = f"{first} - {second}{', sacreBLEU' * (metric != 'paper')}{', rare variants' * (subset != 'all')}"
        return {"name": name, "difference": new - old, "p_value": self.p_values(first, second)[metric][subset]}


def _claims(scoring: _Scoring) -> Iterator[Record]:
    for text, expected, pairs in _CLAIMS:
        yield judge(text, expected, (scoring.compare(*pair) for pair in pairs))
    whole, rare = ([scoring.compare(row, "word2vec", subset=s) for row in _MODELS[1:]] for s in ("all", "rare"))
    yield judge("morph and fastText beat word2vec on rare variants", "better", rare)
    leads = (
        on_rare and on_all and {"name": on_all["name"], "difference": on_rare["difference"] - on_all["difference"]}
        for on_all, on_rare in zip(whole, rare, strict=True)
    )
    yield judge("Their lead over word2vec is larger on rare variants", "better", leads)
    for row in _OUR_ROWS:
        ways = ((metric, subset) for subset in ("all", "rare") for metric in scoring.metrics)
        comparisons = (scoring.compare(row, "fasttext", *way) for way in ways)
        yield judge(f"{row} beats trained fastText", "better", comparisons, ours=True)


def _row(scoring: _Scoring, row: str) -> Record:
    from morphemb.compare.translation import ROWS

    records = [scoring.cache.result(cell)["translator"] for cell in scoring.runs[row].values()]
    baselines = [name for name in ("random", "fasttext") if name in scoring.runs and name != row]
    return {
        "row": row,
        "label": ROWS[row].label,
        "seeds": list(scoring.runs[row]),
        "scores": scoring.scores(row),
        "p_values": {name: scoring.p_values(row, name) for name in baselines},
        "paper": {subset: figures.get(row) for subset, figures in published.BLEU.items()},
        "settings": records[0]["settings"],
        "coverage": records[0]["inputs"]["coverage"],
        "best_epochs": [record["best"]["epoch"] for record in records],
        "seconds": [sum(e["train_seconds"] + e["dev_seconds"] for e in record["curve"]) for record in records],
        "curves": [
            {name: [epoch[name] for epoch in record["curve"]] for name in ("train_loss", "dev_loss", "dev_bleu")}
            for record in records
        ],
    }


def translation_figures(experiment: TranslationExperiment, cache: Cache) -> Record:
    statistics, corpus = experiment.statistics_cell(), experiment.embeddings.corpus
    texts = cache.result(statistics) if cache.finished(statistics) else {}
    words = [list(map(CountedWord._make, sentence)) for sentence in texts.pop("words", None) or ()]
    if cache.finished(corpus):
        texts = {"embeddings": cache.result(corpus), **texts}
    scoring = _Scoring(experiment, cache, words)
    translations = {row: scoring.translations(row) for row in scoring.runs}
    best = max(scoring.runs, key=lambda row: scoring.scores(row)["paper"]["all"]["bleu"], default=None)
    return {
        "texts": texts,
        "sentences": {name: len(lines) for name, lines in scoring.subsets.items()},
        "rows": [_row(scoring, row) for row in scoring.runs],
        "claims": list(_claims(scoring)),
        "samples": samples(experiment, translations),
        "gains": gains(experiment, translations, words),
        "attention": best and attention(experiment, cache, best, next(iter(scoring.runs[best]))),
    }
