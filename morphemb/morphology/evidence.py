"""What the analyser learns from unlabelled text, and how an artefact stores it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.storage import load_array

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

    @classmethod
    def normalized(cls) -> "Habits":
        return cls(0.0, 0.0)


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
    def none(cls) -> "Evidence":
        return cls(Habits(), np.zeros(0, np.uint64), np.zeros(0, np.int64))

    def count(self, hashes: np.ndarray) -> np.ndarray:
        if not len(self.hashes):
            return np.zeros(len(hashes), np.int64)
        rows = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return np.where(self.hashes[rows] == hashes, self.counts[rows], 0)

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
        return cls(habits, hashes.copy(), counts.copy())
