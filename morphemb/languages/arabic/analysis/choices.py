"""Choosing among a word's analyses and its best guess, for many words at once or for a few."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from morphemb.languages.arabic.analysis.costs import OmissionCosts
from morphemb.languages.arabic.analysis.evidence import HashCounts
from morphemb.languages.arabic.analysis.guessing import WordGuesser, guess
from morphemb.languages.arabic.analysis.matching import BEAM, Matches, best_matches
from morphemb.languages.arabic.analysis.single import word_matcher
from morphemb.languages.arabic.database.compiled import CompiledDatabase
from morphemb.languages.arabic.database.encoding import EncodedWords, encode_word
from morphemb.runtime.ragged import Ragged, offsets_of

# No guess scores higher, so better analyses need no rival.
DOUBTFUL = -6.0
# In place of a stem's row. GUESS - k is a guess with its k-th likeliest part of speech.
NO_ANALYSIS, GUESS = -1, -2
_GUESS_COSTS = (0.0, 0.3, 0.8)
# A guess whose stem is a number.
NUMBER = GUESS - len(_GUESS_COSTS)
# Of a word that is too short for a guess, as an abbreviation or a name.
_NO_SCORE = -9.0
# Diacritics choose among analyses, but the databases have too many odd ones to give up on a word for them.
_DIACRITIC_ALLOWANCE = 1.5

# A stem, a prefix, a suffix and a score. A guess's affixes are those of guessing.py.
Choice = tuple[int, int, int, float]


class Choices(NamedTuple):
    """Rows offsets[i]:offsets[i + 1] are for word i. It has at least one, and the likeliest is first."""

    offsets: np.ndarray
    morphemes: np.ndarray  # [row, 3]: the stem, the prefix and the suffix
    scores: np.ndarray

    @classmethod
    def of(cls, words: Sequence[Sequence[Choice]]) -> "Choices":
        table = np.array(list(chain.from_iterable(words)), float).reshape(-1, 4)
        return cls(np.array([0, *accumulate(map(len, words))]), table[:, :3].astype(np.int32), table[:, 3])

    @classmethod
    def joined(cls, parts: Sequence["Choices"]) -> "Choices":
        offsets, morphemes, scores = zip(*parts, strict=True)
        sizes = np.concatenate(list(map(np.diff, offsets)))
        return cls(offsets_of(sizes), np.concatenate(morphemes), np.concatenate(scores))

    def take(self, words: np.ndarray) -> "Choices":
        rows = Ragged(self.offsets, np.arange(len(self.scores))).take(words)
        return Choices(rows.offsets, self.morphemes[rows.values], self.scores[rows.values])

    def by_word(self) -> list[list[Choice]]:
        rows = list(zip(*self.morphemes.T.tolist(), self.scores.tolist(), strict=True))
        return [rows[start:stop] for start, stop in pairwise(self.offsets.tolist())]


@dataclass(frozen=True)
class Batch:
    """Words that have been matched against the database."""

    typed: EncodedWords
    found: Matches
    scores: np.ndarray  # of `found`, with the allowance for diacritics
    doubtful: np.ndarray
    several: bool


@dataclass(frozen=True)
class Chooser:
    database: CompiledDatabase
    omissions: OmissionCosts
    counts: HashCounts
    # What a guess gains where the database lacks more of the words.
    guess_gain: float

    def match(self, typed: EncodedWords, several: bool) -> Batch:
        found = best_matches(self.database, typed, self.omissions, several)
        scores = found.scores + _DIACRITIC_ALLOWANCE * typed.vocalized[found.words]
        doubtful = typed.arabic.copy()
        doubtful[found.words[scores >= DOUBTFUL]] = False
        return Batch(typed, found, scores, np.flatnonzero(doubtful), several)

    def choose(self, batch: Batch) -> Choices:
        found, size = batch.found, len(batch.typed.lengths)
        guesses = guess(self.database.letter_model, batch.typed, batch.doubtful, self.counts)
        parts = [(found.words, found.stems, found.prefixes, found.suffixes, batch.scores)]
        for rank, cost in enumerate(_GUESS_COSTS if batch.several else _GUESS_COSTS[:1]):
            stems = np.full(len(guesses.words), GUESS - rank)
            parts.append(
                (guesses.words, stems, guesses.prefixes, guesses.suffixes, guesses.scores + self.guess_gain - cost)
            )
        left = np.flatnonzero(
            np.bincount(np.concatenate([found.words[batch.scores >= _NO_SCORE], guesses.words]), minlength=size) == 0
        )
        parts.append((left, np.full(len(left), NO_ANALYSIS), 0 * left, 0 * left, np.full(len(left), _NO_SCORE)))

        words, *columns = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((-columns[-1], words))
        words, scores = words[order], columns[-1][order]
        firsts = np.searchsorted(words, np.arange(size))
        kept = np.flatnonzero(scores >= scores[firsts][words] - BEAM) if batch.several else firsts
        morphemes = np.stack(columns[:3], axis=1, dtype=np.int32)[order[kept]]
        return Choices(np.searchsorted(words[kept], np.arange(size + 1)), morphemes, scores[kept])

    @cached_property
    def _guesser(self) -> WordGuesser:
        return WordGuesser(self.database, self.counts)

    def choose_each(self, words: Sequence[str], several: bool) -> list[list[Choice]]:
        """`match` and `choose`, one word at a time."""
        match, result = word_matcher(self.database).best, []
        for word in map(encode_word, words):
            found = match(word, self.omissions, several) if word else []
            if word and word.vocalized:
                found = [(*choice[:3], choice[3] + _DIACRITIC_ALLOWANCE) for choice in found]
            if not found or found[0][3] < DOUBTFUL:
                if word and (best := self._guesser.best(word)):
                    found += [
                        (GUESS - rank, *best[:2], best[2] + self.guess_gain - cost)
                        for rank, cost in enumerate(_GUESS_COSTS)
                    ]
                elif not found or found[0][3] < _NO_SCORE:
                    found.append((NO_ANALYSIS, 0, 0, _NO_SCORE))
                found = likeliest(found, several)
            result.append(found)
        return result


def likeliest(choices: list[Choice], several: bool) -> list[Choice]:
    ranked = sorted(choices, key=itemgetter(3), reverse=True)
    return [choice for choice in ranked if choice[3] >= ranked[0][3] - BEAM] if several else ranked[:1]
