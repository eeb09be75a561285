"""Keeping a hypothesis to real words, where BPE pieces would let it make one up, as in "butterly".

A string is known by its polynomial hash, sum(code[i] * BASE^i), which wraps round in 64 bits. The hash of joined pieces
follows from their own, so a word is found however it was split, and on the model's device.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from morphemb.runtime.ragged import Ragged
from nmt.data.vocabulary import RESERVED, WORD_START, Side
from nmt.devices import on_device

_BASE = 0x1E3779B97F4A7C15


def _hashed(strings: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whatever their case: each string's hash, BASE to the power of its length, and the hashes of all prefixes."""
    strings = [string.casefold() for string in strings]
    codes = Ragged.from_lengths(list(map(len, strings)), np.frombuffer("".join(strings).encode("utf-32-le"), "<u4"))
    powers = np.cumprod([1, *[_BASE] * int(codes.lengths.max())], dtype=np.int64)
    starts = np.repeat(codes.offsets[:-1], codes.lengths)
    sums = np.pad(np.cumsum(codes.values * powers[np.arange(len(starts)) - starts]), (1, 0))
    return np.diff(sums[codes.offsets]), powers[codes.lengths], sums[1:] - sums[starts]


class Spellings:
    """A side's pieces and words, as hashes. END and a copy spell the empty word. Threads may share one."""

    def __init__(self, side: Side, device: torch.device) -> None:
        pieces = [""] * RESERVED + side.vocabulary.units
        words, _, prefixes = _hashed(["", *(WORD_START + word for word in side.words or ())])
        prefixes = np.union1d(prefixes, words)
        begins = np.array([piece[:1] in ("", WORD_START) for piece in pieces])
        self._hashes, self._powers, self.begins, self._prefixes, self._is_word = (
            on_device(array, device) for array in (*_hashed(pieces)[:2], begins, prefixes, np.isin(prefixes, words))
        )

    def extended(self, hashes: Tensor, powers: Tensor, units: Tensor) -> tuple[Tensor, Tensor]:
        """The hash and the power of the last word, once a unit has continued it or begun the next."""
        begins = self.begins[units]
        hashes, powers = torch.where(begins, 0, hashes), torch.where(begins, 1, powers)
        return hashes + powers * self._hashes[units], powers * self._powers[units]

    def find(self, hashes: Tensor) -> tuple[Tensor, Tensor]:
        """Which strings begin a word, and which are one."""
        places = torch.searchsorted(self._prefixes, hashes).clamp_(max=len(self._prefixes) - 1)
        is_prefix = self._prefixes[places] == hashes
        return is_prefix, is_prefix & self._is_word[places]


class SpellingGuard:
    """For each hypothesis: its last word so far, and the word before that.

    A new word costs `penalty` once, as soon as it is seen to be new. So does a word that is written twice running,
    unless its sentence `may_loop`.
    """

    def __init__(self, spellings: Spellings, may_loop: Tensor, penalty: float) -> None:
        self._spellings, self._may_loop, self._penalty = spellings, may_loop[:, None], penalty
        self._hashes = self._powers = self._before = torch.zeros_like(self._may_loop, dtype=torch.int64)

    def adjust(self, candidates: Tensor, scores: Tensor, attention: Tensor) -> None:
        spellings = self._spellings
        is_prefix, is_word = spellings.find(self._hashes)
        # Each copy is the empty word, but stands for a different one.
        is_word &= (self._hashes != self._before) | (self._hashes == 0) | self._may_loop
        stays_prefix, _ = spellings.find(spellings.extended(self._hashes, self._powers, candidates)[0])
        is_known = torch.where(spellings.begins[candidates], is_word, stays_prefix)
        scores.sub_((is_prefix & ~is_known).to(scores.dtype), alpha=self._penalty)

    def extend(self, parents: Tensor, units: Tensor) -> None:
        hashes, powers, units = self._hashes[parents], self._powers[parents], units[:, None]
        self._before = hashes.where(self._spellings.begins[units], self._before[parents])
        self._hashes, self._powers = self._spellings.extended(hashes, powers, units)
        self._may_loop = self._may_loop[parents]
