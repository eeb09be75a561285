"""What the analyser learns from unlabelled text, and how an artefact stores it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.languages.arabic.analysis.costs import OmissionCosts
from morphemb.languages.arabic.database.hash_index import HashIndex
from morphemb.runtime.storage import damaged, load_array

_BYTES_PER_WORD = 16


@dataclass(frozen=True, eq=False)
class HashCounts:
    """A count for each of some sorted hashes."""

    hashes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def summed(cls, hashes: np.ndarray, counts: np.ndarray) -> "HashCounts":
        distinct, owners = np.unique(hashes, return_inverse=True)
        return cls(distinct, np.bincount(owners, counts, len(distinct)).round().astype(np.int64))

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def _lookup(self) -> tuple[HashIndex, np.ndarray]:
        return HashIndex(self.hashes), np.append(self.counts, 0)

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """The count of each hash, or 0."""
        index, counts = self._lookup
        return np.asarray(counts[index.find(hashes)])

    def save(self, folder: Path, name: str) -> int:
        np.save(folder / f"analyzer_{name}_hashes.npy", self.hashes)
        np.save(folder / f"analyzer_{name}_counts.npy", self.counts)
        return len(self)

    @classmethod
    def load(cls, folder: Path, name: str, size: int) -> "HashCounts":
        path = folder / f"analyzer_{name}_hashes.npy"
        hashes = load_array(path, np.uint64, (size,))
        counts = load_array(folder / f"analyzer_{name}_counts.npy", np.int64, (size,))
        if np.any(hashes[1:] <= hashes[:-1]) or np.any(counts < 0):
            raise damaged(path, f"its {name}s are out of order")
        # Copies, as the folder may be a temporary one.
        return cls(np.array(hashes), np.array(counts))


@dataclass(frozen=True, eq=False)
class TextEvidence:
    omissions: OmissionCosts
    # How often the text had each word that the database does not explain well.
    words: HashCounts = field(default_factory=HashCounts)
    # How often it had each lemma, in a billion words. Only for a database that does not say.
    lemmas: HashCounts = field(default_factory=HashCounts)

    def pruned(self, size: int) -> "TextEvidence":
        """A copy whose files take about `size` bytes at most, as it forgets the rarest words."""
        kept = np.sort(np.argsort(-self.words.counts, kind="stable")[: max(size, 0) // _BYTES_PER_WORD])
        return replace(self, words=HashCounts(self.words.hashes[kept], self.words.counts[kept]))

    def save(self, folder: Path) -> dict[str, Any]:
        record = {"habits": self.omissions._asdict(), "words": self.words.save(folder, "word")}
        return record | {"lemmas": self.lemmas.save(folder, "lemma")} if self.lemmas else record

    @classmethod
    def load(cls, folder: Path, record: dict[str, Any]) -> "TextEvidence":
        costs = {name: float(cost) for name, cost in dict(record["habits"]).items()}
        # Release 0.1.0 had one cost for both.
        omissions = OmissionCosts(**{"missing_dots": costs["missing_final"]} | costs)
        lemmas = HashCounts.load(folder, "lemma", record["lemmas"]) if "lemmas" in record else HashCounts()
        return cls(omissions, HashCounts.load(folder, "word", record["words"]), lemmas)
