"""What the spellings of a word and of a candidate translation say about the pair.

All the forms of a lemma have nearly one vector, so the nearest is often in the wrong number or tense. A word's paradigm
cell is approximated by its affixes, and the links tell which affixes translate each other, as ات does -s. A rare word's
vector is poor, but such a word is often a name, which sounds like its translation.
"""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import starmap

import numpy as np

from morphemb.vectors.link_counts import COUNT, WORD, Lemmas, LinkCounts, PairCounts
from morphemb.vectors.sounds import sound_signatures
from morphemb.vectors.vectors import Vectors

# Words, each with its lemma.
_Forms = list[tuple[str, str]]

_AFFIX_WEIGHT, _ENDING_WEIGHT, _SOUND_WEIGHT = 0.45, 0.28, 1.45
_ENDING_LETTERS = 2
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


def ending(word: str, lemma: str) -> str:
    """The last letters, which show derivation, such as -ity or -ical, where affixes show only inflection."""
    return word[-_ENDING_LETTERS:]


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

        own_forms = self._forms(side, words, lemma_rows)
        other_forms = self._forms(1 - side, others, self._lemmas[1 - side].of_words[rows])
        for weight, affinity in self._affinities:
            own, other = affinity.ids(side, own_forms)[:, None], affinity.ids(1 - side, other_forms)[places]
            result[asked] += weight * affinity.between(*((other, own) if side else (own, other)))

        own = sound_signatures(words, self._sides[side].pipeline.language)[0][:, None]
        other = sound_signatures(others, self._sides[1 - side].pipeline.language)[0][places]
        likeness = 2 * np.bitwise_count(own & other) / (np.bitwise_count(own) + np.bitwise_count(other))
        rarity = _HALF_RARE / (_HALF_RARE + self._lemmas[side].counts[lemma_rows] * (lemma_rows >= 0))
        result[asked] += _SOUND_WEIGHT * likeness * (likeness > _LEAST_LIKENESS) * rarity[:, None]
        return result

    def _forms(self, side: int, words: list[str], lemma_rows: np.ndarray) -> _Forms:
        table = self._sides[side].lemmas
        lemmas = words if table is None else table.vocabulary.words_at(lemma_rows.clip(0).tolist())
        rows = zip(words, lemmas, lemma_rows.tolist(), strict=True)
        return [(word, lemma if row >= 0 else word) for word, lemma, row in rows]

    @cached_property
    def _affinities(self) -> list[tuple[float, "_Affinity"]]:
        """They are learnt from the frequent words' links. A pair of words weighs at most 1."""
        frequent = []
        for side, vectors in enumerate(self._sides):
            rows = np.arange(min(len(vectors), _FREQUENT_WORDS))
            words = vectors.vocabulary.words_at(rows.tolist())
            frequent.append(self._forms(side, words, self._lemmas[side].of_words[rows]))
        ends = self._links.table[:, [WORD, 2 + WORD]]
        kept = ((ends >= 0) & (ends < _FREQUENT_WORDS)).all(axis=1)
        source, target = (side.counts[rows] + 2.0 for side, rows in zip(self._sides, ends[kept].T, strict=True))
        weights = self._links.table[kept, COUNT] / np.sqrt(source * target)
        patterns = (_AFFIX_WEIGHT, affixes), (_ENDING_WEIGHT, ending)
        return [(weight, _Affinity(pattern, frequent, ends[kept], weights)) for weight, pattern in patterns]


class _Affinity:
    """Which patterns of one language's words go with which of the other's, from weighted [link, side] word rows."""

    def __init__(
        self, pattern: Callable[[str, str], str], frequent: list[_Forms], ends: np.ndarray, weights: np.ndarray
    ) -> None:
        self._pattern, self._ids = pattern, (dict[str, int](), dict[str, int]())
        linked = [
            np.array([ids.setdefault(own, len(ids)) for own in starmap(pattern, forms)])[rows]
            for ids, forms, rows in zip(self._ids, frequent, ends.T, strict=True)
        ]
        self._together = PairCounts.of(linked[0], linked[1], weights)
        self._totals = [np.bincount(own, weights, len(ids) + 1) for own, ids in zip(linked, self._ids, strict=True)]

    def ids(self, side: int, forms: _Forms) -> np.ndarray:
        """Patterns that no frequent word has share the last id."""
        ids = self._ids[side]
        return np.array([ids.get(own, len(ids)) for own in starmap(self._pattern, forms)])

    def between(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Pointwise mutual information, smoothed by adding one."""
        expected = self._totals[0][source] * self._totals[1][target] / max(1, self._totals[0].sum())
        return np.asarray(np.log((self._together.get(source, target) + 1) / (expected + 1)))
