"""BLEU, significance and the claims, from the stored translations. Scoring is quick, but is kept in steps too."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from morphemb.compare import published
from morphemb.compare.claims import Claim, Expectation, Lead, judge
from morphemb.compare.inputs import Bitext, pipeline_key, resolved
from morphemb.compare.settings import TRANSLATION_ROWS
from morphemb.compare.steps import Json, Step, StepStore, digest
from morphemb.compare.translation.examples import AttentionExample, RowGain, SampleSentence
from morphemb.metrics.bleu import Bleu, compare_systems
from morphemb.metrics.bootstrap import Interval
from morphemb.metrics.rare_variants import CountedWord, rare_variant_lines
from morphemb.metrics.settings import SignificanceSettings
from morphemb.metrics.significance import p_value
from morphemb.text.pipeline import Pipeline

BASELINES = ("random", "fasttext")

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


@dataclass(frozen=True)
class SubsetScore:
    """As `SystemScore`, with the signature of its BLEU."""

    bleu: float
    chrf: float
    bleu_deviation: float | None
    chrf_deviation: float | None
    bleu_interval: Interval
    bleu_runs: list[float]
    chrf_runs: list[float]
    signature: str


@dataclass(frozen=True)
class LearningCurve:
    train_loss: list[float]
    dev_loss: list[float]
    dev_bleu: list[float]


@dataclass(frozen=True)
class RowResult:
    """`scores` are by metric and subset, and `p_values` by baseline, metric and subset. Lists have a seed's each."""

    row: str
    label: str
    seeds: list[int]
    scores: dict[str, dict[str, SubsetScore]]
    p_values: dict[str, dict[str, dict[str, float]]]
    paper: dict[str, float | None]
    settings: Mapping[str, Any]
    # By side and by where a vector came from: the counts of types and of tokens.
    coverage: Mapping[str, Mapping[str, Mapping[str, int]]]
    best_epochs: list[int]
    seconds: list[float]
    curves: list[LearningCurve]


@dataclass(frozen=True)
class TranslationResults:
    texts: Mapping[str, Mapping[str, float]]
    sentences: dict[str, int]
    rows: list[RowResult]
    claims: list[Claim]
    samples: list[SampleSentence]
    gains: list[RowGain]
    attention: AttentionExample | None
    preset: str = field(repr=False)
    share_vectors: bool = field(repr=False)
    is_papers_test: bool = field(repr=False)


class Scoring:
    """The metric "paper" is multi-bleu on lower-cased tokens, and "sacrebleu" is its default on detokenised text."""

    def __init__(
        self,
        store: StepStore,
        outputs: Mapping[str, Mapping[int, Step]],
        test: Bitext,
        target: Pipeline,
        words: list[list[CountedWord]],
    ) -> None:
        self.store, self.target, self.references = store, target, test.lines.target
        self.metrics = {"paper": Bleu(multi_bleu=True, lowercase=True), "sacrebleu": Bleu(lowercase=target.lowercase)}
        subsets = {"all": list(range(len(self.references))), "rare": rare_variant_lines(words)}
        self.subsets = {name: lines for name, lines in subsets.items() if lines}
        self._key = {"references": test.target.key, "subsets": digest(self.subsets), "target": pipeline_key(target)}
        self._key |= resolved(SignificanceSettings())
        finished = {row: {n: step for n, step in runs.items() if store.finished(step)} for row, runs in outputs.items()}
        self.runs = {row: runs for row, runs in finished.items() if runs}

    def _prepared(self, lines: Sequence[str], metric: str) -> Sequence[str]:
        return list(map(" ".join, self.target.tokenize_lines(lines))) if metric == "paper" else lines

    def translations(self, row: str, metric: str = "sacrebleu") -> list[Sequence[str]]:
        return [self._prepared(self.store.result(step)["translations"], metric) for step in self.runs[row].values()]

    def scores(self, row: str) -> dict[str, dict[str, SubsetScore]]:
        def compute(store: StepStore, step: Step) -> Json:
            result: Json = {metric: {} for metric in self.metrics}
            for metric, bleu in self.metrics.items():
                references, runs = [self._prepared(self.references, metric)], {row: self.translations(row, metric)}
                for subset, lines in self.subsets.items():
                    comparison = compare_systems(references, runs, bleu, subset=lines)
                    figures = vars(comparison.systems[0]) | {"signature": comparison.signatures["bleu"]}
                    result[metric][subset] = {item.name: figures[item.name] for item in fields(SubsetScore)}
            return result

        result = self.store.derive(Step("bleu", f"BLEU: {row}", self._key, compute, list(self.runs[row].values())))
        return {
            metric: {name: SubsetScore(**score) for name, score in found.items()} for metric, found in result.items()
        }

    def p_values(self, first: str, second: str) -> dict[str, dict[str, float]]:
        """By metric, and then by subset: the test of `eval bleu`, over all the runs of both rows."""
        testing, old_runs = SignificanceSettings(), len(self.runs[second])

        def compute(store: StepStore, step: Step) -> Json:
            result: Json = {metric: {} for metric in self.metrics}
            for metric, bleu in self.metrics.items():
                scorer = bleu.scorer([self._prepared(self.references, metric)])
                counts = scorer.counts(self.translations(second, metric) + self.translations(first, metric))
                for subset, lines in self.subsets.items():
                    old, new = counts[:old_runs, lines], counts[old_runs:, lines]
                    result[metric][subset] = p_value(
                        testing.test, old, new, scorer.scores, testing.sample_count, testing.seed
                    )
            return result

        needs = [*self.runs[first].values(), *self.runs[second].values()]
        settings = {**self._key, "second_runs": old_runs, "between_runs": "t test"}
        return self.store.derive(Step("significance", f"{first} against {second}", settings, compute, needs))

    def row(self, row: str) -> RowResult:
        records = [result["translator"] for result in self.store.results(self.runs[row]).values()]
        return RowResult(
            row=row,
            label=TRANSLATION_ROWS[row].label,
            seeds=list(self.runs[row]),
            scores=self.scores(row),
            p_values={name: self.p_values(row, name) for name in BASELINES if name in self.runs and name != row},
            paper={subset: figures.get(row) for subset, figures in published.BLEU.items()},
            settings=records[0]["settings"],
            coverage=records[0]["inputs"]["coverage"],
            best_epochs=[record["best"]["epoch"] for record in records],
            seconds=[sum(e["train_seconds"] + e["dev_seconds"] for e in record["curve"]) for record in records],
            curves=[
                LearningCurve(*([epoch[item.name] for epoch in record["curve"]] for item in fields(LearningCurve)))
                for record in records
            ],
        )

    def _lead(self, first: str, second: str, metric: str = "paper", subset: str = "all") -> Lead | None:
        if first not in self.runs or second not in self.runs or subset not in self.subsets:
            return None
        new, old = (self.scores(row)[metric][subset].bleu for row in (first, second))
        name = f"{first} - {second}{', sacreBLEU' * (metric != 'paper')}{', rare variants' * (subset != 'all')}"
        return Lead(name, new - old, p_value=self.p_values(first, second)[metric][subset])

    def claims(self) -> Iterator[Claim]:
        for text, expected, pairs in _CLAIMS:
            yield judge(text, expected, (self._lead(*pair) for pair in pairs))
        whole, rare = ([self._lead(row, "word2vec", subset=s) for row in _MODELS[1:]] for s in ("all", "rare"))
        yield judge("morph and fastText beat word2vec on rare variants", "better", rare)
        wider = (
            Lead(on_all.name, on_rare.difference - on_all.difference) if on_all and on_rare else None
            for on_all, on_rare in zip(whole, rare, strict=True)
        )
        yield judge("Their lead over word2vec is larger on rare variants", "better", wider)
        for row in _OUR_ROWS:
            leads = (
                self._lead(row, "fasttext", metric, subset) for subset in ("all", "rare") for metric in self.metrics
            )
            yield judge(f"{row} beats trained fastText", "better", leads, ours=True)
