"""The sentences on which one system gains most over another (Shapiro and Duh 2018, Table 5)."""

from dataclasses import dataclass

from morphemb.metrics.bleu import Bleu, system_runs
from morphemb.metrics.sentences import Subset, Versions, sentence_numbers
from morphemb.metrics.settings import SentenceSettings


@dataclass(frozen=True)
class Gain:
    """`line` counts from 1."""

    line: int
    reference: str
    baseline: str
    translation: str
    baseline_bleu: float
    bleu: float


def largest_gains(
    references: Versions,
    baseline_runs: Versions,
    runs: Versions,
    count: int,
    bleu: Bleu | None = None,
    subset: Subset | None = None,
) -> list[Gain]:
    """By sentence BLEU, between each system's median run (of an even number, the lower of the middle two)."""
    count, bleu = SentenceSettings(gains=count).gains, bleu or Bleu()
    whole = bleu.scorer(references)
    single = bleu.scorer(whole.references, for_sentences=True)

    def median_run(system: list[list[str]]) -> tuple[list[str], list[float]]:
        counts = whole.counts(system)
        median = whole.scores(counts.sum(1)).argsort(kind="stable")[(len(system) - 1) // 2]
        return system[median], single.scores(counts[median]).tolist()

    (old, before), (new, after) = map(median_run, system_runs({"baseline_runs": baseline_runs, "runs": runs}).values())
    gained = [index for index in sentence_numbers(subset, len(old)).tolist() if after[index] > before[index]]
    best = sorted(gained, key=lambda index: before[index] - after[index])[:count]
    return [Gain(i + 1, whole.references[0][i], old[i], new[i], before[i], after[i]) for i in best]
