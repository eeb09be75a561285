"""Choosing among a word's analyses and its best guess, for many words at once or for a few."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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

# No guess scores higher, so better analyses need no rival.
DOUBTFUL = -6.0
# In place of a stem's row. GUESS - k is a guess with its k-th likeliest part of speech.
NO_ANALYSIS, GUESS = -1, -2
_GUESS_COSTS = (0.0, 0.3, 0.8)
_NO_SCORE = -99.0
# Diacritics choose among analyses, but the databases have too many odd ones to give up on a word for them.
_DIACRITIC_ALLOWANCE = 1.5

# A stem, a prefix, a suffix and a score. A guess's affixes are those of guessing.py.
Choice = tuple[int, int, int, float]
_UNANALYZED: list[Choice] = [(NO_ANALYSIS, 0, 0, _NO_SCORE)]


class Choices(NamedTuple):
    """Rows offsets[i]:offsets[i + 1] are for word i. It has at least one, and the likeliest is first."""

    offsets: Sequence[int]
    rows: list[Choice]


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
            parts.append((guesses.words, stems, guesses.prefixes, guesses.suffixes, guesses.scores - cost))
        left = np.flatnonzero(np.bincount(np.concatenate([found.words, guesses.words]), minlength=size) == 0)
        parts.append((left, np.full(len(left), NO_ANALYSIS), 0 * left, 0 * left, np.full(len(left), _NO_SCORE)))

        words, *columns = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((-columns[-1], words))
        words, scores = words[order], columns[-1][order]
        firsts = np.searchsorted(words, np.arange(size))
        kept = np.flatnonzero(scores >= scores[firsts][words] - BEAM) if batch.several else firsts
        offsets = np.searchsorted(words[kept], np.arange(size + 1)).tolist()
        return Choices(offsets, list(zip(*(column[order[kept]].tolist() for column in columns), strict=True)))

    @cached_property
    def _guesser(self) -> WordGuesser:
        return WordGuesser(self.database, self.counts)

    def choose_each(self, words: Sequence[str], several: bool) -> Choices:
        """`match` and `choose`, one word at a time."""
        match, offsets, rows = word_matcher(self.database).best, [0], []
        for word in map(encode_word, words):
            found = match(word, self.omissions, several) if word else []
            if word and word.vocalized:
                found = [(*choice[:3], choice[3] + _DIACRITIC_ALLOWANCE) for choice in found]
            if word and (not found or found[0][3] < DOUBTFUL) and (best := self._guesser.best(word)):
                found += [(GUESS - rank, *best[:2], best[2] - cost) for rank, cost in enumerate(_GUESS_COSTS)]
                found = likeliest(found, several)
            rows += found or _UNANALYZED
            offsets.append(len(rows))
        return Choices(offsets, rows)


def likeliest(choices: list[Choice], several: bool) -> list[Choice]:
    ranked = sorted(choices, key=itemgetter(3), reverse=True)
    return [choice for choice in ranked if choice[3] >= ranked[0][3] - BEAM] if several else ranked[:1]
