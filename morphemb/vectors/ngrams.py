"""Character n-grams of words, hashed into buckets exactly as fastText does.

A word is wrapped in `<` and `>`, and every run of `min_n` to `max_n` code points is hashed with
32-bit FNV-1a over its UTF-8 bytes. fastText reads those bytes as signed, so they are sign-extended.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

MAX_NGRAM_LENGTH = 64
MAX_BUCKETS = 2**31 - 1

_FNV_OFFSET = 2166136261
_FNV_PRIME = 16777619
# Small enough that a chunk's working arrays stay in the L2 cache.
_WORDS_PER_CHUNK = 4096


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


def word_buckets(word: str, min_n: int, max_n: int, buckets: int) -> list[int]:
    """`ngram_buckets` for one word, for which NumPy's cost per call would outweigh the work."""
    wrapped = f"<{word}>"
    letters = list(map(_letter_bytes, wrapped))
    shortest = max(min_n, 1)
    ids = []
    for end in range(shortest, len(wrapped) + 1 if shortest <= max_n else 0):
        value = _short_hash(wrapped[end - shortest : end])
        if shortest > 1 or 1 < end < len(wrapped):
            ids.append(value % buckets)
        for letter in letters[end : end - shortest + max_n]:
            for byte in letter:
                value = (value ^ byte) * _FNV_PRIME & 0xFFFFFFFF
            ids.append(value % buckets)
    return ids


@cache
def _letter_bytes(letter: str) -> tuple[int, ...]:
    return tuple(byte if byte < 0x80 else byte | 0xFFFFFF00 for byte in letter.encode("utf-8", "surrogatepass"))


@lru_cache(maxsize=1 << 15)
def _short_hash(ngram: str) -> int:
    """A language has few n-grams of the shortest length, and every longer one continues from their hashes."""
    value = _FNV_OFFSET
    for letter in ngram:
        for byte in _letter_bytes(letter):
            value = (value ^ byte) * _FNV_PRIME & 0xFFFFFFFF
    return value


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
