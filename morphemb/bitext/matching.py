"""Finding the sentences of two texts that translate each other.

Sentence vectors propose candidates, and the word alignment model scores them. A sentence with no partner still has a
best candidate, so what counts is its margin over the other candidates of both sentences (Artetxe and Schwenk 2019). A
logistic model turns that into a probability, given the share of sentences with a partner, which EM finds from the text.
"""

from dataclasses import dataclass

import numpy as np

from morphemb.bitext.aligner import Aligner, Sides, line_spans
from morphemb.bitext.evidence import length_gaps, sigmoid
from morphemb.bitext.measures import Measure, PairMeasurer
from morphemb.bitext.search import SentenceSpace, nearest
from morphemb.runtime.progress import progress_bar
from morphemb.vectors.link_counts import LinkCounts

_PAIRS_AT_ONCE = 1 << 18
_COSINE_WEIGHT, _LENGTH_WEIGHT = 2.0, 0.03
# A few tokens agree easily by chance, so a side's score is averaged over this many more than it has.
_PRIOR_TOKENS = 4
# Where one sentence holds the other and more, only one side is explained, so the worse side counts for this share.
_WORSE_SIDE = 0.75
_RIVALS = 4
_MOST_FOR_THE_RATIO = 50
# What a sentence's rivals score, in a text that is too short to have any.
_USUAL_RIVAL = 0.3
# For even odds: a constant, the margin over the rivals' mean, the lead over the best rival, the log of the length, and
# the gap in lengths. They were chosen on the dev sets of Tatoeba, TICO-19 and the Tyndale notes, and on PUD.
_WEIGHTS = np.array([-3.8, 3.5, 1.5, -0.4, -0.6])
# Pairs whose logits are above this are linked and judged again. The weights are for a constant, the first logit, the
# log of the length, and the Measures MISSED, RARE_UNLINKED and UNLINKED. They were chosen on those sets and TED's.
_LEAST_REJUDGED, _REJUDGED_AT_ONCE = -5.0, 1 << 15
_REJUDGING_WEIGHTS = np.array([1.75, 0.6, 1.4, -4.8, -1.7, -3.0])
_EM_STEPS = 50
# The rivals grow stronger with the texts' size, so the logits already allow for pairs being rare. A lower share would
# count that twice, and EM would then find none. Chosen with dev sets hidden among up to 150,000 other sentences.
_LEAST_SHARE = 0.12


def trust(pairs: int) -> float:
    """The weight of an estimate from so many pairs. A few count for little beside what is usual."""
    return pairs / (pairs + 5)


@dataclass(frozen=True)
class Texts:
    """Two encoded texts, with each line's number of characters, and the model's counts of links if it has any."""

    aligner: Aligner
    tokens: Sides
    characters: tuple[np.ndarray, np.ndarray]
    links: LinkCounts | None

    def length_ratio(self, lines: np.ndarray) -> float:
        """The sources' length over the targets', in [pair, side] lines."""
        source, target = self._lengths(lines).sum(axis=0)
        return float((source / target) ** trust(len(lines)))

    def length_gaps(self, lines: np.ndarray, ratio: float) -> np.ndarray:
        return length_gaps(self._lengths(lines), ratio)

    def _lengths(self, lines: np.ndarray) -> np.ndarray:
        return np.column_stack(list(map(np.take, self.characters, lines.T)))


@dataclass(frozen=True)
class Matches:
    """Pairs of lines, [pair, side], in which no line comes twice. The likeliest is first."""

    lines: np.ndarray
    probabilities: np.ndarray


def find_matches(texts: Texts, progress: bool = False) -> Matches:
    lines, logits = _best_pairs(texts, progress)
    order = np.argsort(-logits, kind="stable")
    order = order[_first_uses(lines[order])]
    return Matches(lines[order], _with_estimated_prior(logits[order]))


def _best_pairs(texts: Texts, progress: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each pair that is the best of one of its sentences, and its log-odds of being a translation."""
    lines, scores, ratio = _scored_candidates(texts, progress)
    tops = [_top_scores(lines[:, side], scores, len(texts.tokens[side])) for side in (0, 1)]
    # As in CSLS, a sentence that is near many others loses its lead.
    margins = scores - (tops[0].mean(axis=1)[lines[:, 0]] + tops[1].mean(axis=1)[lines[:, 1]]) / 2
    is_best = np.zeros(len(lines), bool)
    for side in (0, 1):
        best = np.full(len(texts.tokens[side]), -np.inf, np.float32)
        np.maximum.at(best, lines[:, side], margins)
        is_best |= margins == best[lines[:, side]]
    lines, scores = lines[is_best], scores[is_best]
    rivals = [_without(top[own], scores) for top, own in zip(tops, lines.T, strict=True)]
    leads = scores - np.maximum(rivals[0][:, 0], rivals[1][:, 0])
    margins = scores - (rivals[0].mean(axis=1) + rivals[1].mean(axis=1)) / 2
    length = np.log(np.diff(line_spans(texts.tokens, *lines.T)).mean(axis=(1, 2)).clip(2, 40) / 12)
    features = np.ones(len(lines)), margins, leads, length, np.abs(texts.length_gaps(lines, ratio))
    return lines, _rejudged(texts, lines, np.column_stack(features) @ _WEIGHTS, length)


def _rejudged(texts: Texts, lines: np.ndarray, logits: np.ndarray, log_lengths: np.ndarray) -> np.ndarray:
    """Sentences on one topic are near in the vectors too, but they leave words that the links cannot account for."""
    if texts.links is None:
        return logits
    measurer = PairMeasurer(texts.aligner, texts.links, is_own_text=False)
    likely = np.flatnonzero(logits > _LEAST_REJUDGED)
    for start in range(0, len(likely), _REJUDGED_AT_ONCE):
        some = likely[start : start + _REJUDGED_AT_ONCE]
        measures = measurer.measure((texts.tokens[0].take(lines[some, 0]), texts.tokens[1].take(lines[some, 1])))
        least, most = measures.min(axis=1), measures.max(axis=1)
        evidence = least[:, Measure.MISSED], np.log1p(least[:, Measure.RARE_UNLINKED]), most[:, Measure.UNLINKED]
        features = np.ones(len(some)), logits[some], log_lengths[some], *evidence
        logits[some] = np.column_stack(features) @ _REJUDGING_WEIGHTS
    return logits


def _scored_candidates(texts: Texts, progress: bool) -> tuple[np.ndarray, np.ndarray, float]:
    """The candidates, their scores less a penalty for unfitting lengths, and the ratio of lengths that fits."""
    lines, cosines = _candidates(texts, progress)
    scores = _COSINE_WEIGHT * cosines
    blocks = [slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(lines), _PAIRS_AT_ONCE)]
    with progress_bar("Scoring", len(lines), "pairs", progress) as advance:
        for block in blocks:
            scores[block] += _score(texts, lines[block])
            advance(len(scores[block]))
    # Only likely pairs tell the ratio. The texts' own sentences may be of different kinds, such as news and chat.
    surest = min(_MOST_FOR_THE_RATIO, min(map(len, texts.tokens)) // 10 + 1)
    ratio = texts.length_ratio(lines[np.argpartition(-scores, surest - 1)[:surest]])
    for block in blocks:
        scores[block] -= _LENGTH_WEIGHT * texts.length_gaps(lines[block], ratio) ** 2
    return lines, scores, ratio


def _candidates(texts: Texts, progress: bool) -> tuple[np.ndarray, np.ndarray]:
    space, keys, cosines = SentenceSpace(texts.aligner, texts.tokens), [], []
    for side in (0, 1):
        others, found = nearest(space, side, texts.aligner.threads, progress)
        own = np.arange(len(others))[:, None]
        keys.append((others << 32 | own if side else own << 32 | others)[others >= 0])
        cosines.append(found[others >= 0])
    distinct, firsts = np.unique(np.concatenate(keys), return_index=True)
    return np.column_stack(np.divmod(distinct, 1 << 32)).astype(np.int32), np.concatenate(cosines)[firsts]


def _score(texts: Texts, lines: np.ndarray) -> np.ndarray:
    """The log-likelihood ratio for each token."""
    spans = line_spans(texts.tokens, *lines.T)
    ratios = texts.aligner.score(texts.tokens, spans) / (np.diff(spans)[:, :, 0] + _PRIOR_TOKENS)
    return np.asarray(np.sort(ratios) @ (_WORSE_SIDE, 1 - _WORSE_SIDE))


def _top_scores(owners: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """The best scores of each sentence, in falling order."""
    order = np.lexsort((-scores, owners))
    places = owners[order].searchsorted(np.arange(count + 1))
    ranks = places[:-1, None] + np.arange(_RIVALS + 1)
    tops = np.where(ranks < places[1:, None], scores[order[ranks.clip(max=len(order) - 1)]], np.float32(_USUAL_RIVAL))
    return np.sort(tops)[:, ::-1]


def _without(tops: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row without the pair's own score, or without its last if that is not among them."""
    return np.where(tops[:, :-1] > scores[:, None], tops[:, :-1], tops[:, 1:])


def _first_uses(lines: np.ndarray) -> np.ndarray:
    """The pairs that a greedy choice keeps: those whose lines are in no pair kept before."""
    sources, targets, kept = set(), set(), np.zeros(len(lines), bool)
    for index, (source, target) in enumerate(zip(*lines.T.tolist(), strict=True)):
        if source not in sources and target not in targets:
            sources.add(source)
            targets.add(target)
            kept[index] = True
    return kept


def _with_estimated_prior(logits: np.ndarray) -> np.ndarray:
    """Probabilities under the share of true pairs that explains the logits best (Saerens et al. 2002)."""
    probabilities = sigmoid(logits)
    for _ in range(_EM_STEPS):
        share = max((probabilities.sum() + 2) / (len(logits) + 4), _LEAST_SHARE)
        probabilities = sigmoid(logits + np.log(share / (1 - share)))
    return probabilities
