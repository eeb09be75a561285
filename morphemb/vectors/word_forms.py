"""What the spellings of a word and of a candidate translation say about the pair.

All the forms of a lemma have nearly one vector, so the nearest is often in the wrong number or tense. A word's paradigm
cell is approximated by its affixes, and the links tell which affixes translate each other, as ات does -s. A rare word's
vector is poor, but such a word is often a name, which sounds like its translation.
"""

import re
from functools import cached_property

import numpy as np

from morphemb.vectors.link_counts import COUNT, WORD, Lemmas, LinkCounts, PairCounts
from morphemb.vectors.sounds import sound_signatures
from morphemb.vectors.vectors import Vectors

_AFFIX_WEIGHT, _SOUND_WEIGHT = 0.2, 1.0
# Affixes are learnt from the links between so many of each side's most frequent words.
_FREQUENT_WORDS = 20_000
# A lemma with this count gets half the bonus for sound of an unseen one.
_HALF_RARE = 10
_LEAST_LIKENESS = 0.45
_STEM_LETTERS = re.compile("_+")


def affixes(word: str, lemma: str) -> str:
    """The word with its lemma blanked out, as in `_s`. If the lemma is not whole in it, its letters are: `_e_*`."""
    if lemma in word:
        return word.replace(lemma, "_", 1)
    return _STEM_LETTERS.sub("_", "".join(["_" if letter in lemma else letter for letter in word])) + "*"


class FormAgreement:
    def __init__(self, sides: tuple[Vectors, Vectors], lemmas: tuple[Lemmas, Lemmas], links: LinkCounts) -> None:
        self._sides, self._lemmas, self._links = sides, lemmas, links

    def bonuses(self, side: int, words: list[str], lemma_rows: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """For [query, candidate] rows of the other side. A query that is not one token is "", and gets none."""
        rows, places = np.unique(candidates, return_inverse=True)
        others, places = self._sides[1 - side].vocabulary.words_at(rows.tolist()), places.reshape(candidates.shape)
        asked = np.flatnonzero(list(map(bool, words)))
        words, lemma_rows, places = list(filter(None, words)), lemma_rows[asked], places[asked]
        result = np.zeros(candidates.shape, np.float32)
        if not words:
            return result

        own = self._affix_ids(side, words, lemma_rows)[:, None]
        other = self._affix_ids(1 - side, others, self._lemmas[1 - side].of_words[rows])[places]
        result[asked] = _AFFIX_WEIGHT * self._affinities(*((other, own) if side else (own, other)))

        own = sound_signatures(words, self._sides[side].pipeline.language)[0][:, None]
        other = sound_signatures(others, self._sides[1 - side].pipeline.language)[0][places]
        likeness = 2 * np.bitwise_count(own & other) / (np.bitwise_count(own) + np.bitwise_count(other))
        rarity = _HALF_RARE / (_HALF_RARE + self._lemmas[side].counts[lemma_rows] * (lemma_rows >= 0))
        result[asked] += _SOUND_WEIGHT * likeness * (likeness > _LEAST_LIKENESS) * rarity[:, None]
        return result

    def _affixes(self, side: int, words: list[str], lemma_rows: np.ndarray) -> list[str]:
        table = self._sides[side].lemmas
        lemmas = words if table is None else table.vocabulary.words_at(lemma_rows.clip(0).tolist())
        rows = zip(words, lemmas, lemma_rows.tolist(), strict=True)
        return [affixes(word, lemma if row >= 0 else word) for word, lemma, row in rows]

    def _affix_ids(self, side: int, words: list[str], lemma_rows: np.ndarray) -> np.ndarray:
        """Affixes that no frequent word has share the last id."""
        ids = self._frequent[side][0]
        return np.array([ids.get(own, len(ids)) for own in self._affixes(side, words, lemma_rows)])

    def _affinities(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The pointwise mutual information of affixes, smoothed by adding one."""
        together, totals = self._together
        expected = totals[0][source] * totals[1][target] / max(1, totals[0].sum())
        return np.asarray(np.log((together.get(source, target) + 1) / (expected + 1)))

    @cached_property
    def _frequent(self) -> list[tuple[dict[str, int], np.ndarray]]:
        """For each side: the id of each string of affixes, and that of each frequent word."""
        result = []
        for side, vectors in enumerate(self._sides):
            rows, ids = np.arange(min(len(vectors), _FREQUENT_WORDS)), dict[str, int]()
            found = self._affixes(side, vectors.vocabulary.words_at(rows.tolist()), self._lemmas[side].of_words[rows])
            result.append((ids, np.array([ids.setdefault(own, len(ids)) for own in found])))
        return result

    @cached_property
    def _together(self) -> tuple[PairCounts, list[np.ndarray]]:
        """The weight of the links between each two affixes, and each one's total. A pair of words weighs at most 1."""
        words = self._links.table[:, [WORD, 2 + WORD]]
        kept = ((words >= 0) & (words < _FREQUENT_WORDS)).all(axis=1)
        source, target = (side.counts[rows] + 2.0 for side, rows in zip(self._sides, words[kept].T, strict=True))
        weights = self._links.table[kept, COUNT] / np.sqrt(source * target)
        ids = [of_words[rows] for (_, of_words), rows in zip(self._frequent, words[kept].T, strict=True)]
        totals = [
            np.bincount(own, weights, len(known) + 1) for own, (known, _) in zip(ids, self._frequent, strict=True)
        ]
        return PairCounts.of(ids[0], ids[1], weights), totals
