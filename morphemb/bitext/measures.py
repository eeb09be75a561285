"""Measuring how well a pair's words translate each other, by its links and by how often training saw those links.

Vectors that were trained on a noisy pair have partly learnt it. So the main evidence is whether a pair's links also
occur in other pairs: the pair's own share is taken off the counts.
"""

from enum import IntEnum

import numpy as np

from morphemb.bitext.aligner import Aligner, Sides, line_spans
from morphemb.bitext.evidence import line_sums
from morphemb.kernels.alignment import RARITY
from morphemb.vectors.link_counts import LinkCounts

# A text is the model's own if its links were nearly all counted in training.
_OWN_TEXT = 0.97


class Measure(IntEnum):
    """What is measured of each side of a pair."""

    TOKENS = 0
    CHARACTERS = 1
    RATIO = 2  # the aligner's log-likelihood ratio for each token
    SUPPORT = 3  # the same from the counts of the links
    MISSED = 4  # the share of known content words with no link that training saw
    LATE_MISSED = 5  # the same, in the second half
    LATE_UNLINKED = 6  # the share of words in the second half with no link
    OPEN_END = 7  # whether it ends without punctuation
    LAST_WEIGHT = 8  # the weight of its last token, which is low for a function word
    UNLINKED = 9  # the weighted share of words with no link
    RARE_UNLINKED = 10  # the number of rare words, such as names, with no link


class PairMeasurer:
    def __init__(self, aligner: Aligner, links: LinkCounts, is_own_text: bool | None = None) -> None:
        self.aligner, self._counts = aligner, links.between_lemmas()
        self.is_own_text = is_own_text  # if it is not given, the first batch decides

    def measure(self, tokens: Sides) -> np.ndarray:
        """[pair, side, measure], for pairs whose sides both have tokens."""
        aligner, spans = self.aligner, line_spans(tokens)
        ends, ratios = aligner.link(tokens, spans), aligner.score(tokens, spans)
        lemmas = [table.lemma_rows[side.values] for table, side in zip(aligner.tables, tokens, strict=True)]
        linked = [own[places] for own, places in zip(lemmas, ends.T, strict=True)]
        together = self._counts.get(*linked)
        if self.is_own_text is None:
            counted = together[(linked[0] >= 0) & (linked[1] >= 0)] > 0
            self.is_own_text = bool(counted.sum() > _OWN_TEXT * len(counted))
        together = np.maximum(together - self.is_own_text, 0)
        counts = [
            np.maximum(table.lemmas.counts[own] - self.is_own_text, 0) * (own >= 0)
            for table, own in zip(aligner.tables, lemmas, strict=True)
        ]
        sides = []
        for side, (table, own) in enumerate(zip(aligner.tables, tokens, strict=True)):
            places, lengths, owners = ends[:, side], own.lengths, own.owners
            # IBM Model 1's likelihood ratio of each token, from its links alone.
            shares = (counts[side][places] + 1) / table.lemmas.counts.sum()
            lifts = (together / shares + 1) / (counts[1 - side][ends[:, 1 - side]] + 1)
            lifts = np.bincount(places, lifts, len(owners)) / tokens[1 - side].lengths[owners]
            is_word, weights = table.is_word[own.values], table.weights[own.values]
            missed = (lifts < 0.5) * is_word * weights * counts[side] / (counts[side] + 3)
            is_late = 2 * (np.arange(len(owners)) - own.offsets[owners]) + 1 >= lengths[owners]
            is_unlinked = is_word & (np.bincount(places, minlength=len(owners)) == 0)
            per_token = np.log1p(3 * lifts) * is_word, missed, missed * is_late, 1.0 * is_unlinked * is_late
            last = own.offsets[1:] - 1
            means = (line_sums(own, values) / lengths for values in per_token)
            columns = lengths, table.characters(own), ratios[:, side] / lengths, *means, is_word[last], weights[last]
            content, rarities = (is_word * weights**2).astype(float), table.types.traits[own.values, RARITY]
            unlinked = line_sums(own, is_unlinked * content) / (line_sums(own, content) + 1)
            sides.append(np.column_stack([*columns, unlinked, line_sums(own, is_unlinked * rarities.astype(float))]))
        return np.stack(sides, axis=1, dtype=np.float32)
