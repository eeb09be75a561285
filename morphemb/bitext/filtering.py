"""Cleaning parallel text: dropping the pairs that are empty, repeated, untranslated, truncated or misaligned."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Unpack

import numpy as np

from morphemb.bitext.aligner import Aligner
from morphemb.bitext.approximate import spread
from morphemb.bitext.counting import count_links
from morphemb.bitext.evidence import fingerprints, in_another_script
from morphemb.bitext.inputs import Model, open_model, open_pairs
from morphemb.bitext.measures import PairMeasurer
from morphemb.bitext.noise import fit_noise, make_decoys
from morphemb.bitext.settings import FilterSettings
from morphemb.io.options import ParallelKeywords, ParallelOptions
from morphemb.io.parallel import ParallelInput, ParallelLines
from morphemb.runtime.threads import thread_count
from morphemb.vectors.bilingual import BilingualVectors

REASONS = ("kept", "misaligned", "truncated", "untranslated", "repeated", "empty")
_KEPT, _MISALIGNED, _TRUNCATED, _UNTRANSLATED, _REPEATED, _EMPTY = range(len(REASONS))
# Each batch gives fewer decoys than the one before, down to the least.
_FIRST_DECOYS, _LEAST_DECOYS = 4096, 128
_FITTED_PAIRS, _JUDGED_AT_ONCE = 20_000, 1 << 17


@dataclass(frozen=True, eq=False)
class Verdicts:
    """For each pair: its place in REASONS, and the probability that it is a whole translation."""

    codes: np.ndarray
    scores: np.ndarray

    @property
    def kept(self) -> np.ndarray:
        """Whether each of the input's pairs is kept."""
        return np.asarray(self.codes == _KEPT)

    @property
    def reasons(self) -> list[str]:
        """For each of the input's pairs, "kept" or why it is dropped."""
        return [REASONS[code] for code in self.codes.tolist()]

    @property
    def counts(self) -> dict[str, int]:
        """How many pairs are kept, and how many are dropped for each reason."""
        return dict(zip(REASONS, np.bincount(self.codes, minlength=len(REASONS)).tolist(), strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class FilteredPairs(Verdicts):
    """`source` and `target` are the lines that are kept, unchanged."""

    source: list[str]
    target: list[str]

    def __repr__(self) -> str:
        return f"<FilteredPairs: {', '.join(f'{count:,} {reason}' for reason, count in self.counts.items())}>"


def judge_pairs(
    model: BilingualVectors, read: Callable[[], Iterable[ParallelLines]], settings: FilterSettings, threads: int | None
) -> Verdicts:
    """`read` gives the text's batches, and is called a second time if the model has no counts of links."""
    aligner = Aligner(model.source, model.target, thread_count(threads))
    links = model.links or count_links(aligner, (aligner.tokens(lines) for lines in read()))
    measurer, rng, seen = PairMeasurer(aligner, links), np.random.default_rng(0), set[int]()
    codes, measures, decoys = [np.zeros(0, np.uint8)], [], []
    for lines in read():
        measurer.aligner = aligner = aligner.bounded()
        tokens = aligner.tokens(lines)
        own = np.fromiter(_copies(lines, seen), np.uint8)
        sides = list(zip(aligner.tables, tokens, strict=True))
        own[np.logical_or(*(in_another_script(*side) for side in sides))] = _UNTRANSLATED
        own[np.equal(*(fingerprints(*side) for side in sides))] = _UNTRANSLATED
        own[np.logical_or(*(side.where(table.is_word[side.values]).lengths == 0 for table, side in sides))] = _EMPTY
        codes.append(own)
        if len(judged := np.flatnonzero(own == _KEPT)):
            tokens = tokens[0].take(judged), tokens[1].take(judged)
            measures.append(measurer.measure(tokens))
            decoys.append(make_decoys(measurer, tokens, max(_LEAST_DECOYS, _FIRST_DECOYS // len(measures)), rng))
    verdicts = Verdicts(np.concatenate(codes), np.zeros(sum(map(len, codes)), np.float32))
    if measures:
        measured, spoiled = np.concatenate(measures), list(map(np.concatenate, zip(*decoys, strict=True)))
        noise = fit_noise(measured[spread(len(measured), _FITTED_PAIRS)], spoiled, bool(measurer.is_own_text))
        parts = np.array_split(measured, len(measured) // _JUDGED_AT_ONCE + 1)
        chances, judged = np.concatenate(list(map(noise.probabilities, parts))), verdicts.kept
        verdicts.scores[judged] = clean = (1 - chances.sum(axis=1)).clip(0)
        reasons = np.where(chances.argmax(axis=1) == 0, _MISALIGNED, _TRUNCATED)
        verdicts.codes[judged] = np.where(clean >= settings.threshold, _KEPT, reasons)
    return verdicts


def _copies(lines: ParallelLines, seen: set[int]) -> Iterator[int]:
    """Whether one side copies the other, or the pair an earlier one, but for case and spacing."""
    for pair in zip(*lines, strict=True):
        source, target = ("".join(line.casefold().split()) for line in pair)
        key = hash((source, target))
        yield _UNTRANSLATED if source == target else _REPEATED if key in seen else _KEPT
        seen.add(key)


def filter_pairs(
    model: Model,
    source: ParallelInput,
    target: ParallelInput | None = None,
    *,
    threshold: float = FilterSettings.threshold,
    threads: int | None = None,
    **options: Unpack[ParallelKeywords],
) -> FilteredPairs:
    """The pairs of parallel text, given as `read_parallel` takes it, that are whole translations and are not repeats.

    The model may have been trained on this very text.
    """
    settings, vectors = FilterSettings(threshold), open_model(model)
    batches = list(open_pairs(vectors, source, target, ParallelOptions.given(options)).batches)
    verdicts = judge_pairs(vectors, lambda: batches, settings, threads)
    sides = (list(compress((line for lines in batches for line in lines[side]), verdicts.kept)) for side in (0, 1))
    return FilteredPairs(verdicts.codes, verdicts.scores, *sides)
