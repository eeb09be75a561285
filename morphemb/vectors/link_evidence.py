"""What the counts of links say about candidate translations. The weights were fitted on a dev dictionary."""

import numpy as np

from morphemb.vectors.link_counts import COUNT, LEMMA, WORD, Lemmas, LinkCounts, PairCounts
from morphemb.vectors.vectors import Vectors

_WORD_WEIGHT, _LEMMA_WEIGHT = 1.7, 1.5
_DEPENDENT_WEIGHT, _FERTILITY_WEIGHT = 1.2, 1.2
_COUNT_SMOOTHING, _LEAST_BONUS = 2, 0.25


class LinkEvidence:
    """For a batch of queries of one side, given by their word and lemma rows. `owners` are places in that batch."""

    def __init__(
        self,
        sides: tuple[Vectors, Vectors],
        lemmas: tuple[Lemmas, Lemmas],
        links: LinkCounts,
        side: int,
        rows: np.ndarray,
        lemma_rows: np.ndarray,
    ) -> None:
        found = links.of_lemmas(side, lemma_rows)
        own, other, counts = found.values[:, 2 * side :], found.values[:, 2 - 2 * side :], found.values[:, COUNT]
        is_same_word = (own[:, WORD] == rows[found.owners]) & (own[:, WORD] >= 0)
        self._by_word = PairCounts.of(found.owners, other[:, WORD], counts * is_same_word)
        self._by_lemma = PairCounts.of(found.owners, other[:, LEMMA], counts)
        self._word_counts = sides[side].counts[rows], sides[1 - side].counts
        self._lemma_counts = lemmas[side].counts[lemma_rows], lemmas[1 - side].counts
        self._lemmas_of_words, self._lemma_links = (
            lemmas[1 - side].of_words,
            links.totals(1 - side, len(lemmas[1 - side].counts)),
        )

    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each owner and word that was linked with a form of its lemma, unless too seldom to matter."""
        owners, rows = np.divmod(self._by_word.keys, 1 << 32)
        kept = self.bonuses(owners, rows) >= _LEAST_BONUS
        return owners[kept], rows[kept]

    def bonuses(self, owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
        words = _association(self._by_word, self._word_counts, owners, rows)
        lemmas = _association(self._by_lemma, self._lemma_counts, owners, self._lemmas_of_words[rows])
        return np.asarray(_WORD_WEIGHT * words + _LEMMA_WEIGHT * lemmas)

    def corrections(self, rows: np.ndarray) -> np.ndarray:
        """For [query, candidate] rows, which are the best few.

        A word that translates little but the query is often peculiar to the text, and one that takes more links than
        it has uses collects the neighbours of its translation too.
        """
        links = self._by_word.get(np.arange(len(rows))[:, None], rows)
        dependence = links / (self._word_counts[1][rows] + _COUNT_SMOOTHING)
        lemmas = self._lemmas_of_words[rows]
        fertility = ((self._lemma_links[lemmas] + 1) / (self._lemma_counts[1][lemmas] + 1)).clip(1)
        return np.asarray(-_DEPENDENT_WEIGHT * dependence - _FERTILITY_WEIGHT * np.log(fertility))


def _association(
    links: PairCounts, counts: tuple[np.ndarray, np.ndarray], owners: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """The square root of links / sqrt((count + 2) * (count + 2))."""
    product = (counts[0][owners] + float(_COUNT_SMOOTHING)) * (counts[1][rows] + _COUNT_SMOOTHING)
    return np.asarray(np.sqrt(links.get(owners, rows) / np.sqrt(product)))
