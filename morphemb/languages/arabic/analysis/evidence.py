"""What the analyser learns from unlabelled text, and how an artefact stores it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.languages.arabic.database.hash_index import HashIndex
from morphemb.runtime.storage import damaged, load_array

_HASHES, _COUNTS = "analyzer_word_hashes.npy", "analyzer_word_counts.npy"
# Well below the share of words that have these in edited text.
_HAMZA_RATE, _MAQSURA_RATE = 0.06, 0.015


@dataclass(frozen=True)
class Habits:
    """Powers of ten that an analysis loses for each mark that the writer left out: few in a text that lacks them."""

    missing_hamza: float = 1.3
    missing_final: float = 2.5  # ya for alef maqsura, or ha for ta marbuta

    @classmethod
    def of_text(cls, words: int, with_hamza: int, with_maqsura: int) -> "Habits":
        """A text with few hamzas or maqsuras was normalised or carelessly typed, so their absence there says little."""
        careful = cls()
        return cls(
            careful.missing_hamza * _care(with_hamza, _HAMZA_RATE * words),
            careful.missing_final * _care(with_maqsura, _MAQSURA_RATE * words),
        )


CARELESS = Habits(0.1, 0.1)


def _care(seen: int, expected: float) -> float:
    """From 0 to 1. A few lines are too few to tell, and count as careful."""
    return round(min(1.0, float((seen + 3) / (expected + 3))) ** 2, 2)


@dataclass(frozen=True, eq=False)
class Evidence:
    habits: Habits
    # How often the text had each word that the database does not explain well, by sorted hash.
    hashes: np.ndarray
    counts: np.ndarray

    @classmethod
    def none(cls, habits: Habits) -> "Evidence":
        return cls(habits, np.zeros(0, np.uint64), np.zeros(0, np.int64))

    @cached_property
    def _lookup(self) -> tuple[HashIndex, np.ndarray]:
        return HashIndex(self.hashes), np.append(self.counts, 0)

    def count(self, hashes: np.ndarray) -> np.ndarray:
        index, counts = self._lookup
        return np.asarray(counts[index.find(hashes)])

    def save(self, folder: Path) -> dict[str, Any]:
        np.save(folder / _HASHES, self.hashes)
        np.save(folder / _COUNTS, self.counts)
        return {"habits": vars(self.habits), "words": len(self.hashes)}

    @classmethod
    def load(cls, folder: Path, record: dict[str, Any]) -> "Evidence":
        habits = Habits(**{name: float(cost) for name, cost in dict(record["habits"]).items()})
        shape = (record["words"],)
        # Copies, as the folder may be a temporary one.
        hashes, counts = load_array(folder / _HASHES, np.uint64, shape), load_array(folder / _COUNTS, np.int64, shape)
        if np.any(hashes[1:] <= hashes[:-1]) or np.any(counts < 0):
            raise damaged(folder / _HASHES, "its words are out of order")
        return cls(habits, hashes.copy(), counts.copy())
