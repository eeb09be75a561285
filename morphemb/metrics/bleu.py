"""BLEU and chrF by sacrebleu, for systems of one or more runs."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from morphemb.metrics.significance import TESTS, bootstrap_interval
from morphemb.runtime.errors import MorphembError, check_range

# sacrebleu's others download a model or need more packages.
TOKENIZERS = ("13a", "intl", "char", "zh", "none")

Lines = Sequence[str]


class Scorer:
    """One sacrebleu metric with its references. Statistics are apart from scores, so that they can be resampled."""

    def __init__(self, metric: Any, sentences: int) -> None:
        self._metric, self._sentences = metric, sentences
        self.signature = str(metric.get_signature())

    def statistics(self, hypotheses: Lines) -> np.ndarray:
        """One row of counts for each sentence. Rows add up."""
        if len(hypotheses) != self._sentences:
            raise MorphembError(f"There are {len(hypotheses):,} translations but {self._sentences:,} references.")
        return np.array(self._metric._extract_corpus_statistics(hypotheses, None), np.int64)

    def scores(self, totals: np.ndarray) -> np.ndarray:
        """The score of each row of counts."""
        return np.array([self._metric._compute_score_from_stats(row).score for row in totals.tolist()])

    def corpus_score(self, hypotheses: Lines) -> float:
        return float(self.scores(self.statistics(hypotheses).sum(0, keepdims=True))[0])


def _count_sentences(references: Sequence[Lines]) -> int:
    if not references or not any(line.strip() for line in references[0]):
        raise MorphembError("The references are empty.")
    for other in references[1:]:
        if len(other) != len(references[0]):
            raise MorphembError(f"One set of references has {len(references[0]):,} lines, and another {len(other):,}.")
    return len(references[0])


@dataclass(frozen=True)
class Bleu:
    """Which BLEU. `multi_bleu` is Moses's multi-bleu.perl: the text is taken as tokenised, and nothing is smoothed."""

    multi_bleu: bool = False
    lowercase: bool = False
    tokenize: str | None = None

    def __post_init__(self) -> None:
        if self.tokenize not in (None, *TOKENIZERS):
            raise MorphembError(f"There is no tokeniser {self.tokenize!r}. Use one of {', '.join(TOKENIZERS)}.")

    def scorer(self, references: Sequence[Lines], for_sentences: bool = False) -> Scorer:
        """`references` holds one list of lines for each set. Single sentences are always smoothed."""
        from sacrebleu.metrics.bleu import BLEU

        sentences = _count_sentences(references)
        metric = BLEU(
            lowercase=self.lowercase,
            # Silences its log lines about tokenised text.
            force=True,
            tokenize=self.tokenize or ("none" if self.multi_bleu else "13a"),
            smooth_method="none" if self.multi_bleu and not for_sentences else "exp",
            effective_order=for_sentences,
            references=references,
        )
        return Scorer(metric, sentences)

    def chrf_scorer(self, references: Sequence[Lines]) -> Scorer:
        from sacrebleu.metrics.chrf import CHRF

        sentences = _count_sentences(references)
        return Scorer(CHRF(lowercase=self.lowercase, references=references), sentences)


@dataclass(frozen=True)
class SystemScore:
    """Means over the runs, with their sample deviations. p-values are against the first system, which has none."""

    name: str
    bleu: float
    chrf: float
    p_value: float | None
    chrf_p_value: float | None
    bleu_deviation: float | None
    chrf_deviation: float | None
    # The 95% bootstrap interval over sentences.
    bleu_interval: tuple[float, float]
    bleu_runs: list[float]
    chrf_runs: list[float]


@dataclass(frozen=True)
class Comparison:
    systems: list[SystemScore]
    sentences: int
    test: str
    signatures: dict[str, str]


def compare_systems(
    references: Sequence[Lines],
    systems: Mapping[str, Sequence[Lines]],
    bleu: Bleu | None = None,
    *,
    test: str = "randomization",
    samples: int | None = None,
    seed: int = 1,
    subset: Sequence[int] | None = None,
) -> Comparison:
    """Score each system, given as its runs' lines, on all sentences or on those that `subset` numbers from 0."""
    if test not in TESTS:
        raise MorphembError(f"There is no test {test!r}. Use one of {', '.join(TESTS)}.")
    p_value, usual_samples = TESTS[test]
    samples = usual_samples if samples is None else samples
    check_range("samples", samples, 1, 1_000_000)
    check_range("seed", seed, 0, 2**63)
    if not systems or not all(systems.values()) or (subset is not None and not len(subset)):
        raise MorphembError("There is nothing to score: give at least one sentence and one run of each system.")
    bleu = bleu or Bleu()
    scorers = {"bleu": bleu.scorer(references), "chrf": bleu.chrf_scorer(references)}
    rows = slice(None) if subset is None else np.asarray(subset)
    baseline: dict[str, np.ndarray] = {}
    results = []
    for name, runs in systems.items():
        counts = {key: np.stack([scorer.statistics(run)[rows] for run in runs]) for key, scorer in scorers.items()}
        scores = {key: scorers[key].scores(counts[key].sum(1)).tolist() for key in scorers}
        p_values = {key: p_value(baseline[key], counts[key], scorers[key].scores, samples, seed) for key in baseline}
        deviations = {key: statistics.stdev(values) for key, values in scores.items() if len(runs) > 1}
        results.append(
            SystemScore(
                name=name,
                bleu=statistics.mean(scores["bleu"]),
                chrf=statistics.mean(scores["chrf"]),
                p_value=p_values.get("bleu"),
                chrf_p_value=p_values.get("chrf"),
                bleu_deviation=deviations.get("bleu"),
                chrf_deviation=deviations.get("chrf"),
                bleu_interval=bootstrap_interval(counts["bleu"], scorers["bleu"].scores, seed),
                bleu_runs=scores["bleu"],
                chrf_runs=scores["chrf"],
            )
        )
        baseline = baseline or counts
    signatures = {key: scorer.signature for key, scorer in scorers.items()}
    return Comparison(results, baseline["bleu"].shape[1], test, signatures)
