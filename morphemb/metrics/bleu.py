"""BLEU and chrF by sacrebleu, for systems of one or more runs."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from morphemb.metrics.bootstrap import Interval, percentile_interval
from morphemb.metrics.sentences import Subset, Versions, sentence_numbers, version_list
from morphemb.metrics.settings import BOOTSTRAP_SAMPLES, BleuSettings, SignificanceSettings
from morphemb.metrics.significance import p_value, resampled_scores
from morphemb.runtime.errors import MorphembError


class Scorer:
    """One sacrebleu metric with its references. Counts are kept apart from scores, so that they can be resampled."""

    def __init__(self, make_metric: Callable[..., Any], references: Versions) -> None:
        self.references = version_list(references, "references")
        if not self.references or not any(line.strip() for line in self.references[0]):
            raise MorphembError("The references are empty.")
        self.sentences = len(self.references[0])
        for other in self.references[1:]:
            if len(other) != self.sentences:
                raise MorphembError(f"One set of references has {self.sentences:,} lines, and another {len(other):,}.")
        # The signature gives the number of references, which sacrebleu takes from an example.
        self._metric = make_metric(references=[[""]] * len(self.references))
        self.signature = str(self._metric.get_signature())

    def counts(self, runs: Sequence[Sequence[str]]) -> np.ndarray:
        """An array [runs, sentences, counts], whose rows add up."""
        for run in runs:
            if len(run) != self.sentences:
                raise MorphembError(f"There are {len(run):,} translations but {self.sentences:,} references.")
        metric, prepare = self._metric, self._metric._preprocess_segment

        # sacrebleu's corpus methods hold the n-grams of all references at once: 400 bytes for each character.
        def of_sentence(references: Sequence[str], translations: Sequence[str]) -> list[list[int]]:
            ngrams = metric._extract_reference_info(list(map(prepare, references)))
            found = {line: metric._compute_segment_statistics(prepare(line), ngrams) for line in set(translations)}
            return [found[line] for line in translations]

        rows = map(of_sentence, zip(*self.references, strict=True), zip(*runs, strict=True))
        return np.stack([np.array(row, np.int64) for row in rows], axis=1)

    def scores(self, totals: np.ndarray) -> np.ndarray:
        """The score of each row of counts."""
        return np.array([self._metric._compute_score_from_stats(row).score for row in totals.tolist()])

    def corpus_score(self, translations: Sequence[str]) -> float:
        return float(self.scores(self.counts([translations]).sum(1))[0])


@dataclass(frozen=True)
class Bleu(BleuSettings):
    """Which BLEU to compute."""

    def scorer(self, references: Versions, for_sentences: bool = False) -> Scorer:
        """Scores of single sentences are always smoothed."""
        from sacrebleu.metrics.bleu import BLEU

        metric = partial(
            BLEU,
            lowercase=self.lowercase,
            tokenize=self.tokenize or ("none" if self.multi_bleu else "13a"),
            smooth_method="none" if self.multi_bleu and not for_sentences else "exp",
            effective_order=for_sentences,
        )
        return Scorer(metric, references)

    def chrf_scorer(self, references: Versions) -> Scorer:
        from sacrebleu.metrics.chrf import CHRF

        return Scorer(partial(CHRF, lowercase=self.lowercase), references)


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
    bleu_interval: Interval
    bleu_runs: list[float]
    chrf_runs: list[float]


@dataclass(frozen=True)
class Comparison:
    systems: list[SystemScore]
    sentences: int
    test: str
    signatures: dict[str, str]


def system_runs(systems: Mapping[str, Versions]) -> dict[str, list[list[str]]]:
    if not isinstance(systems, Mapping) and not (hasattr(systems, "columns") and hasattr(systems, "items")):
        raise MorphembError('systems must give each system a name, as in {"mine": translations}.')
    runs = {str(name): version_list(given, f"the system {name!r}") for name, given in systems.items()}
    if not runs or not all(runs.values()):
        raise MorphembError("There is nothing to score: give at least one run of each system.")
    return runs


def compare_systems(
    references: Versions,
    systems: Mapping[str, Versions],
    bleu: Bleu | None = None,
    *,
    test: str = SignificanceSettings.test,
    samples: int | None = None,
    seed: int = SignificanceSettings.seed,
    subset: Subset | None = None,
) -> Comparison:
    """Score each system, and test it against the first.

    `references` is a list of sentences, or several such lists, and so is each system, with a list for each run.
    `subset` chooses the sentences to score.
    """
    testing, bleu, runs = SignificanceSettings(test, samples, seed), bleu or Bleu(), system_runs(systems)
    bleu_scorer = bleu.scorer(references)
    scorers = {"bleu": bleu_scorer, "chrf": bleu.chrf_scorer(bleu_scorer.references)}
    chosen = sentence_numbers(subset, bleu_scorer.sentences)
    # All systems are counted in one pass, which reads each reference once.
    all_runs = [run for system in runs.values() for run in system]
    remaining = {key: iter(scorer.counts(all_runs)[:, chosen]) for key, scorer in scorers.items()}
    baseline: dict[str, np.ndarray] = {}
    results = []
    for name, system in runs.items():
        counts = {key: np.stack(list(islice(remaining[key], len(system)))) for key in scorers}
        scores = {key: scorers[key].scores(counts[key].sum(1)).tolist() for key in scorers}
        p_values = {
            key: p_value(test, baseline[key], counts[key], scorers[key].scores, testing.sample_count, seed)
            for key in baseline
        }
        deviations = {key: statistics.stdev(values) for key, values in scores.items() if len(system) > 1}
        resampled = resampled_scores(counts["bleu"], bleu_scorer.scores, BOOTSTRAP_SAMPLES, seed)
        results.append(
            SystemScore(
                name=name,
                bleu=statistics.mean(scores["bleu"]),
                chrf=statistics.mean(scores["chrf"]),
                p_value=p_values.get("bleu"),
                chrf_p_value=p_values.get("chrf"),
                bleu_deviation=deviations.get("bleu"),
                chrf_deviation=deviations.get("chrf"),
                bleu_interval=percentile_interval(resampled),
                bleu_runs=scores["bleu"],
                chrf_runs=scores["chrf"],
            )
        )
        baseline = baseline or counts
    return Comparison(results, len(chosen), test, {key: scorer.signature for key, scorer in scorers.items()})
