"""Looking up many hashes at once, several times faster than a binary search."""

import numpy as np


class HashIndex:
    def __init__(self, sorted_hashes: np.ndarray) -> None:
        bits = len(sorted_hashes).bit_length() + 2
        self._shift = 64 - bits
        # The last hash stops every search.
        self._hashes = np.append(sorted_hashes, np.uint64(2**64 - 1))
        sizes = np.bincount((sorted_hashes >> self._shift).astype(np.intp), minlength=2**bits)
        self._bucket_starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """The position of each hash, or -1."""
        rows = self._bucket_starts[(hashes >> self._shift).view(np.int64)]
        behind = np.flatnonzero(self._hashes[rows] < hashes)
        while len(behind):
            rows[behind] += 1
            behind = behind[self._hashes[rows[behind]] < hashes[behind]]
        return np.where(self._hashes[rows] == hashes, rows, -1)
