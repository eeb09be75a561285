"""The sentences on which one system gains most over another (Shapiro and Duh 2018, Table 5)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphemb.metrics.bleu import Bleu, Lines
from morphemb.runtime.errors import check_range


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
    references: Sequence[Lines],
    baseline_runs: Sequence[Lines],
    runs: Sequence[Lines],
    count: int,
    bleu: Bleu | None = None,
    subset: Sequence[int] | None = None,
) -> list[Gain]:
    """By sentence BLEU, between each system's median run (of an even number, the lower of the middle two)."""
    check_range("The number of gains", count, 0, 2**31)
    bleu = bleu or Bleu()
    whole, single = bleu.scorer(references), bleu.scorer(references, for_sentences=True)
    old, new = (sorted(system, key=whole.corpus_score)[(len(system) - 1) // 2] for system in (baseline_runs, runs))
    before, after = (single.scores(single.statistics(run)).tolist() for run in (old, new))
    lines = np.arange(len(old)) if subset is None else np.asarray(subset)
    gained = [index for index in lines.tolist() if after[index] > before[index]]
    best = sorted(gained, key=lambda index: before[index] - after[index])[:count]
    return [
        Gain(index + 1, references[0][index], old[index], new[index], before[index], after[index]) for index in best
    ]
