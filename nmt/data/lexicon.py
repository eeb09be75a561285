"""The lexical prior's table: the target units that each source word and lemma was aligned with in training.

A rare word's counts come from the very pairs that training reads, so a model would learn to trust them blindly.
Training therefore splits the pairs into folds, and shows each pair the counts of the other folds only.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from morphemb.runtime.storage import damaged, load_array, read_strings, write_array, write_strings
from nmt.data.lemmas import lemma_row, split_units
from nmt.data.vocabulary import UnitVocabulary

# The units that a key keeps, and those that a source unit passes on to the model.
KEPT, SHOWN = 8, 6
# A word's counts are smoothed with so many draws from its lemma's.
_LEMMA_DRAWS = 6


def keys_of(units: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each source unit's two keys: its word, and its lemma."""
    words, lemmas = split_units(units)
    return words, list(map(lemma_row, lemmas))


def likeliest_translations(table: np.ndarray, words: np.ndarray, lemmas: np.ndarray) -> np.ndarray:
    """[source units, 2, SHOWN]: target units and their probabilities, from these rows of a Lexicon's table."""
    (own_units, own), (lemma_units, shared) = (table[rows].transpose(1, 0, 2) for rows in (words, lemmas))
    shared = shared * (_LEMMA_DRAWS / (shared.sum(1, keepdims=True) + 1))
    # A unit that both have is counted with the word's.
    same = (own_units[:, :, None] == lemma_units[:, None, :]) & (own[:, :, None] > 0)
    counts = np.hstack([own + (same * shared[:, None, :]).sum(2), shared * ~same.any(1)])
    both = np.stack([np.hstack([own_units, lemma_units]), counts / (own.sum(1, keepdims=True) + _LEMMA_DRAWS)], 1)
    return np.take_along_axis(both, np.argsort(-counts, kind="stable")[:, None, :SHOWN], 2)


@dataclass(frozen=True)
class Lexicon:
    """`table` is [keys, 2, KEPT]: the numbers of target units, and their counts. An unknown key has no counts."""

    keys: UnitVocabulary
    table: np.ndarray

    def rows(self, units: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        words, lemmas = map(self.keys.numbers, keys_of(units))
        return words, lemmas

    def translations(self, units: Sequence[str]) -> np.ndarray:
        """[units, 1, 2, SHOWN]. Outside training there is one fold."""
        return likeliest_translations(self.table, *self.rows(units))[:, None]

    def write(self, folder: Path) -> int:
        write_strings(folder / "lexicon.txt", self.keys.units)
        write_array(folder / "lexicon.npy", self.table, "<f4")
        return len(self.keys.units)

    @classmethod
    def read(cls, folder: Path, size: int, target_units: int) -> "Lexicon":
        keys = UnitVocabulary(read_strings(folder / "lexicon.txt", size))
        table = load_array(folder / "lexicon.npy", "<f4", (len(keys), 2, KEPT))
        if not (table.min() >= 0 and table[:, 0].max() < target_units):
            raise damaged(folder / "lexicon.npy", "it names units that the target lacks")
        return cls(keys, table)
