"""Character n-grams of words, hashed into buckets exactly as fastText does.

A word is wrapped in `<` and `>`, and every run of `min_n` to `max_n` code points is hashed with
32-bit FNV-1a over its UTF-8 bytes. fastText reads those bytes as signed, so they are sign-extended.
"""

import codecs
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

MAX_NGRAM_LENGTH = 64
MAX_BUCKETS = 2**31 - 1

_FNV_OFFSET = 2166136261
_FNV_PRIME = 16777619
# Small enough that a chunk's working arrays stay in the L2 cache.
_WORDS_PER_CHUNK = 4096
_MOST_PACKED_BYTES = 100
_HASH = np.dtype("<u4")
_widen = codecs.getencoder("utf-32-le")
_ASCII, _CONTINUATION, _LEADING = range(3)
_BYTE_KINDS = bytes([_ASCII] * 128 + [_CONTINUATION] * 64 + [_LEADING] * 64)


def character_ngrams(word: str, lengths: Iterable[int]) -> list[str]:
    """The n-grams themselves, by length and then by start."""
    wrapped = f"<{word}>"
    return [wrapped[start : start + n] for n in lengths for start in range(len(wrapped) - n + 1)]


def ngram_buckets(words: Sequence[str], min_n: int, max_n: int, buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """Return (offsets, ids): word i has the int32 buckets `ids[offsets[i]:offsets[i + 1]]`.

    They come in fastText's order (by start, then by length), and repeats are kept.
    """
    offsets = np.zeros(len(words) + 1, np.int64)
    chunks = [np.empty(0, np.int32)]
    if buckets > 0 and max_n >= max(min_n, 1):
        for start in range(0, len(words), _WORDS_PER_CHUNK):
            counts, hashes = _hash_chunk(words[start : start + _WORDS_PER_CHUNK], min_n, max_n)
            offsets[start + 1 : start + 1 + len(counts)] = counts
            chunks.append((hashes % np.uint32(buckets)).astype(np.int32))
    return np.cumsum(offsets), np.concatenate(chunks)


def _hash_chunk(words: Sequence[str], min_n: int, max_n: int) -> tuple[np.ndarray, np.ndarray]:
    """Grow the n-gram that starts at every code point by one code point at a time."""
    text = f"<{'><'.join(words)}>".encode("utf-8", "surrogatepass")
    data = np.frombuffer(text, np.int8)
    starts = np.flatnonzero(data.view(np.uint8) & 0xC0 != 0x80)
    widths = np.diff(starts, append=len(data))
    extended = data.astype(np.uint32)
    # Past a code point's last byte, the step is the identity: XOR with 0, multiply by 1.
    steps = [
        (
            np.where(widths > byte, extended.take(starts + byte, mode="clip"), np.uint32(0)),
            np.where(widths > byte, np.uint32(_FNV_PRIME), np.uint32(1)),
        )
        for byte in range(widths.max())
    ]

    lengths = np.fromiter(map(len, words), np.int64, len(words)) + 2
    ends = np.cumsum(lengths)
    room = np.repeat(ends, lengths) - np.arange(len(starts))
    sizes = np.arange(max(min_n, 1), min(max_n, lengths.max()) + 1)
    valid = room[:, None] >= sizes
    if min_n <= 1:
        valid[ends - lengths, 0] = valid[ends - 1, 0] = False

    hashes = np.empty(valid.shape, np.uint32)
    running = np.full(len(starts), _FNV_OFFSET, np.uint32)
    for size in range(1, sizes.max(initial=0) + 1):
        growing = running[: len(starts) - size + 1]
        for byte, multiplier in steps:
            growing ^= byte[size - 1 :]
            growing *= multiplier[size - 1 :]
        if size >= sizes[0]:
            hashes[:, size - sizes[0]] = running
    counts = np.maximum(lengths[:, None] - sizes + 1, 0).sum(axis=1) - (2 if min_n <= 1 else 0)
    return counts, hashes[valid]


def word_buckets(word: str, min_n: int, max_n: int, buckets: int) -> np.ndarray:
    """`ngram_buckets` for one word, for which NumPy's cost per call would outweigh the work.

    The word's bytes lie side by side in one long integer, and another holds a running hash at the start of each
    character. Four operations on those integers then add a byte to all the n-grams at once.
    """
    data = word.encode("utf-8", "surrogatepass")
    if len(data) > _MOST_PACKED_BYTES:
        return ngram_buckets([word], min_n, max_n, buckets)[1]
    constants = _hash_constants(data.translate(_BYTE_KINDS), min_n, max_n, buckets)
    gap, slot_bits, signs, mask, state, kept_steps, size, places, modulus = constants
    characters = f"\0<{data.decode('latin-1')}>"
    text = int.from_bytes(_widen(gap.join(characters) if gap else characters)[0], "little") ^ signs
    states = []
    for is_kept in kept_steps:
        state = ((state ^ text) & mask) * _FNV_PRIME
        text >>= slot_bits
        if is_kept:
            states.append(state.to_bytes(size, "little"))
    hashes: np.ndarray = np.frombuffer(b"".join(states), _HASH)[places] % modulus
    return hashes


class _HashConstants(NamedTuple):
    """The constants of `word_buckets`, which are the same for all words whose characters have the same widths."""

    gap: str  # what widens a byte's slot from 32 bits to 64
    slot_bits: int
    signs: int  # extends the sign of each byte
    mask: int  # the 32 bits of each running hash
    first_state: int
    kept_steps: list[bool]  # whether any n-gram has that many bytes
    state_bytes: int
    places: np.ndarray  # where each n-gram's hash lies in the kept states
    modulus: np.ndarray


@lru_cache(maxsize=4096)
def _hash_constants(kinds: bytes, min_n: int, max_n: int, buckets: int) -> _HashConstants:
    # A hash times the prime needs 64 bits, so a byte's slot can be 32 bits only where every character has two or more.
    # A NUL before the < gives that two, and its hash starts one multiplication early to make up for it.
    gap, slot = ("\0", 2) if _ASCII in kinds else ("", 1)
    bounds = [0, *(at for at, kind in enumerate(kinds, 2) if kind != _CONTINUATION), len(kinds) + 2, len(kinds) + 3]
    signs = sum(0xFFFFFF00 << 32 * slot * at for at, kind in enumerate(kinds, 2) if kind != _ASCII)
    ones = sum(1 << 32 * slot * at for at in bounds[:-1])
    first = (ones - 1) * _FNV_OFFSET + _FNV_OFFSET * pow(_FNV_PRIME, -1, 2**32) % 2**32
    characters = len(bounds) - 1
    spans = [
        (bounds[start], bounds[start + n] - bounds[start])
        for start in range(characters)
        for n in range(max(min_n, 1 if 0 < start < characters - 1 else 2), min(max_n, characters - start) + 1)
    ]
    steps = sorted({length for _, length in spans})
    width = slot * bounds[-1] + 1
    places = np.array([steps.index(length) * width + slot * start for start, length in spans], np.intp)
    kept_steps = [step in steps for step in range(1, max(steps, default=0) + 1)]
    return _HashConstants(
        gap, 32 * slot, signs, ones * 0xFFFFFFFF, first, kept_steps, 4 * width, places, np.array(buckets)
    )
