"""Telling whole translations from misaligned and truncated pairs, with no labels and no threshold to tune.

Decoys are made by spoiling the text's own pairs, and a logistic model for each kind learns to tell them from the clean
pairs. EM finds which pairs those are, and so how common each kind of noise is.
"""

from dataclasses import dataclass

import numpy as np

from morphemb.bitext.aligner import Sides
from morphemb.bitext.evidence import length_gaps, sigmoid
from morphemb.bitext.measures import Measure, PairMeasurer
from morphemb.runtime.ragged import Ragged, ranges

MISALIGNED, SOURCE_CUT, TARGET_CUT = range(3)
_KEPT_ENDINGS = 0.15
_EM_STEPS, _NEWTON_STEPS = 8, 3
# The weights of `_features` that texts usually give. The less text there is, the nearer its own stay to them.
_USUAL_CUT = (-3.5, 1.2, 1.5, -1.0, 0.0, 0.5, 2.5, 2.0, 3.0, 3.5, 0.0, 0.5)
_USUAL_WEIGHTS = (1.0, 0.0, -1.5, 2.0, -2.2, -1.0, 0.0, 0.7, 0.3), _USUAL_CUT, _USUAL_CUT
_WEIGHT_PRECISION, _FEWEST_PAIRS = 2.0, 20
_LEAST_SHARE, _MOST_NOISE, _MOST_LEARNT = 0.03, 0.9, 0.65


def make_decoys(measurer: PairMeasurer, tokens: Sides, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The measures of at most `count` spoiled pairs of each kind."""
    size = len(tokens[0])
    lines = rng.permutation(size)[: count * (size > 1)]
    others = (lines + rng.integers(1, max(2, size), len(lines))) % size
    found = [measurer.measure((tokens[0].take(lines), tokens[1].take(others)))]
    for side, table in enumerate(measurer.aligner.tables):
        own = tokens[side]
        words = own.where(table.is_word[own.values]).lengths
        chosen = lines[words[lines] > 1]
        lengths, last = own.lengths[chosen], own.offsets[chosen + 1] - 1
        ends_in_mark = ~table.is_word[own.values[last]]
        kept = np.maximum(1, (lengths - ends_in_mark) * rng.uniform(0.3, 0.7, len(chosen))).astype(np.int64)
        keeps_ending = ends_in_mark & (rng.random(len(chosen)) < _KEPT_ENDINGS)
        cut = Ragged.from_lengths(kept + keeps_ending, own.values[ranges(own.offsets[chosen], kept + keeps_ending)])
        cut.values[cut.offsets[1:][keeps_ending] - 1] = own.values[last[keeps_ending]]
        whole = tokens[1 - side].take(chosen)
        found.append(measurer.measure((whole, cut) if side else (cut, whole)))
    return found


def _features(measures: np.ndarray, kind: int, usual_ratio: float) -> np.ndarray:
    gaps = length_gaps(measures[:, :, Measure.CHARACTERS], usual_ratio).clip(-6, 6)
    both, ones = measures.mean(axis=1), np.ones(len(measures))
    if kind == MISALIGNED:
        length = np.log(both[:, Measure.TOKENS].clip(2, 40) / 8)
        evidence = both[:, Measure.SUPPORT], both[:, Measure.MISSED], both[:, Measure.RATIO]
        differ = measures[:, 0, Measure.OPEN_END] != measures[:, 1, Measure.OPEN_END]
        return np.column_stack([ones, length, *evidence, *(own * length for own in evidence[:2]), np.abs(gaps), differ])
    cut, whole = measures[:, kind - SOURCE_CUT], measures[:, TARGET_CUT - kind]
    gaps = gaps if kind == TARGET_CUT else -gaps
    shortness = np.log(whole[:, Measure.TOKENS] / cut[:, Measure.TOKENS]).clip(-1.5, 1.5)
    lengths = gaps.clip(max=3), shortness, np.log(whole[:, Measure.TOKENS].clip(2, 40) / 8)
    is_open = cut[:, Measure.OPEN_END]
    endings = (
        is_open,
        whole[:, Measure.OPEN_END],
        is_open * (1 - whole[:, Measure.OPEN_END]),
        is_open * (1 - cut[:, Measure.LAST_WEIGHT]),
    )
    missing = (
        whole[:, Measure.LATE_MISSED],
        whole[:, Measure.LATE_UNLINKED],
        cut[:, Measure.MISSED],
        cut[:, Measure.LATE_UNLINKED],
    )
    return np.column_stack([ones, *lengths, *endings, *missing])


@dataclass
class NoiseModel:
    usual_ratio: float
    weights: list[np.ndarray]
    shares: np.ndarray

    def probabilities(self, measures: np.ndarray) -> np.ndarray:
        """[pair, kind]: the chance of each kind of noise. What is left of 1 is the chance that the pair is clean."""
        logits = [_features(measures, kind, self.usual_ratio) @ own for kind, own in enumerate(self.weights)]
        odds = np.exp(np.column_stack(logits).clip(max=50)) * self.shares / (1 - self.shares.sum())
        return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))


def fit_noise(measures: np.ndarray, decoys: list[np.ndarray], is_own_text: bool) -> NoiseModel:
    trust = len(measures) / (len(measures) + 5)
    ratio = float(np.median(measures[:, 0, Measure.CHARACTERS] / measures[:, 1, Measure.CHARACTERS])) ** trust
    model = NoiseModel(ratio, list(map(np.array, _USUAL_WEIGHTS)), np.full(3, _LEAST_SHARE))
    if len(measures) < _FEWEST_PAIRS:
        return model
    if is_own_text:
        # No decoy was trained on, so each is given a part of the lead that training gives a pair.
        misaligned = decoys[MISALIGNED][:, :, Measure.RATIO]
        lead = np.median(measures[:, :, Measure.RATIO]) - np.median(misaligned)
        misaligned += lead * np.linspace(0, _MOST_LEARNT, len(misaligned))[:, None]
    rows = [
        np.vstack([_features(own, kind, ratio) for own in (spoiled, measures)]) for kind, spoiled in enumerate(decoys)
    ]
    clean = np.ones(len(measures))
    for _ in range(_EM_STEPS):
        for kind, usual in enumerate(_USUAL_WEIGHTS):
            if count := len(decoys[kind]):
                model.weights[kind] = _logistic(rows[kind], count, clean, model.weights[kind], np.array(usual))
        found = model.probabilities(measures)
        model.shares = np.maximum(found.sum(axis=0) / (len(found) + _FEWEST_PAIRS), _LEAST_SHARE)
        model.shares /= max(1, model.shares.sum() / _MOST_NOISE)
        # Squared, since noise that passes for clean would teach the next step to pass more of it.
        clean = (1 - found.sum(axis=1)) ** 2 + 1e-6
    return model


def _logistic(rows: np.ndarray, decoys: int, clean: np.ndarray, weights: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Newton's method, for rows of decoys and then of pairs. The two classes weigh the same, so logits are ratios."""
    labels = np.arange(len(rows)) < decoys
    total = min(decoys, clean.sum())
    importance = np.append(np.full(decoys, total / decoys), clean * total / clean.sum())

    def loss(tried: np.ndarray) -> float:
        errors = np.logaddexp(0, np.where(labels, -1, 1) * (rows @ tried))
        return float(importance @ errors + _WEIGHT_PRECISION / 2 * ((tried - usual) ** 2).sum())

    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(rows @ weights)
        gradient = rows.T @ (importance * (chances - labels)) + _WEIGHT_PRECISION * (weights - usual)
        curvature = (rows.T * (importance * chances * (1 - chances))) @ rows + _WEIGHT_PRECISION * np.eye(len(weights))
        step = np.linalg.solve(curvature, gradient)
        weights = min((weights - size * step for size in (1, 0.25, 0.05)), key=loss)
    return weights
