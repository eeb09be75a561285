"""Split UTF-8 text at whitespace, number its distinct strings, and replace each by a run of values.

Strings live in an arena of 64-bit words. A record is a header and then the string's bytes, a space and zero padding:
the space ends a comparison, so no length is checked. A slot of the hash table is 0, or the top half of a string's hash
above its record's position. A line feed counts as the empty string.
"""

import numpy as np

from morphemb.kernels.compiling import inlined, kernel
from morphemb.kernels.scan_intrinsics import load_word, prefetch_item

# The header of a record; the last word is the id above the length in bytes.
COUNT, FIRST_SEEN, ID_AND_LENGTH, HEADER_WORDS = 0, 1, 2, 3
PADDING_BYTES = 8
LINE_END_ID = 0
LOW_HALF = 0xFFFFFFFF

_SPACE, _LINE_FEED, _MAY_START_WIDE_SPACE = 1, 3, 2
_BYTE_CLASSES = np.zeros(256, np.uint8)
_BYTE_CLASSES[[9, 11, 12, 13, 28, 29, 30, 31, 32]] = _SPACE
_BYTE_CLASSES[10] = _LINE_FEED
_BYTE_CLASSES[[0xC2, 0xE1, 0xE2, 0xE3]] = _MAY_START_WIDE_SPACE
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15).astype(np.int64).item()
# Far enough ahead to hide a miss of the last cache.
_PREFETCH_DISTANCE = 12


@inlined
def _wide_space_bytes(word: int) -> int:
    """The length of the non-ASCII space, as `str.split` knows them, that starts these eight bytes; else 0."""
    if (word & 0xFFFF) == 0x85C2 or (word & 0xFFFF) == 0xA0C2:
        return 2
    code = (word & 0xF) << 12 | (word >> 8 & 0x3F) << 6 | (word >> 16 & 0x3F)
    is_space = (
        0x2000 <= code <= 0x200A
        or 0x2028 <= code <= 0x2029
        or code == 0x1680
        or code == 0x202F
        or code == 0x205F
        or code == 0x3000
    )
    return 3 if is_space and (word & 0xF0) == 0xE0 else 0


@kernel()
def split_strings(text: np.ndarray, spans: np.ndarray) -> int:
    """Fill `spans` with each string's start above its length, and return their number.

    `text` ends with PADDING_BYTES spaces; its non-ASCII spaces are overwritten. `spans` is as long as `text`.
    """
    count = start = 0
    for position in range(len(text) - PADDING_BYTES + 1):
        kind = _BYTE_CLASSES[text[np.uint64(position)]]
        if kind == _MAY_START_WIDE_SPACE:
            for inside in range(position, position + _wide_space_bytes(load_word(text, position))):
                text[np.uint64(inside)] = 32
                kind = _SPACE
        # Stored always and kept only at a space, because a branch here is mispredicted once a word.
        spans[np.uint64(count)] = start << 32 | (position - start)
        at_space = kind & _SPACE
        count += at_space & (position > start)
        start = position + 1 if at_space else start
        if kind == _LINE_FEED:
            spans[np.uint64(count)] = 0
            count += 1
    return count


@inlined
def _string_word(text: np.ndarray, span: int, index: int) -> int:
    """Word `index` of the string as a record holds it."""
    word = load_word(text, (span >> 32) + 8 * index)
    bits_left = 8 * ((span & LOW_HALF) - 8 * index)
    shift = bits_left & 63
    return int(word if bits_left >= 64 else word & ((1 << shift) - 1) | 32 << shift)


@kernel()
def intern_strings(
    text: np.ndarray,
    spans: np.ndarray,
    slots: np.ndarray,
    arena: np.ndarray,
    records: np.ndarray,
    size: int,
    used: int,
    seed: int,
    place: int,
    ids: np.ndarray,
) -> tuple[int, int]:
    """Write each span's id, adding strings that are new; return the table's new `size` and `used` arena words.

    Span i counts as seen at `place + i`. The caller leaves room for every span to be new.
    """
    mask = len(slots) - 1
    for item in range(len(spans)):
        mixed = seed
        for index in range(((spans[item] & LOW_HALF) >> 3) + 1):
            mixed = (mixed ^ _string_word(text, spans[item], index)) * _GOLDEN_RATIO
            mixed ^= mixed >> 32 & LOW_HALF
        ids[item] = (mixed * _GOLDEN_RATIO) >> 32

    # `ids` holds hashes ahead of `item` and ids behind it.
    for item in range(len(spans)):
        if item + 2 * _PREFETCH_DISTANCE < len(spans):
            prefetch_item(slots, ids[item + 2 * _PREFETCH_DISTANCE] & mask)
            likely = slots[ids[item + _PREFETCH_DISTANCE] & mask] & LOW_HALF
            prefetch_item(arena, likely)
            prefetch_item(arena, likely + HEADER_WORDS + 1)
        span = spans[item]
        words = ((span & LOW_HALF) >> 3) + 1
        hashed = ids[item]
        slot = hashed & mask
        while True:
            record = slots[slot] & LOW_HALF
            if record == 0:
                record = used
                slots[slot] = hashed << 32 | record
                records[size] = record
                arena[record + COUNT] = 0
                arena[record + FIRST_SEEN] = place + item
                arena[record + ID_AND_LENGTH] = size << 32 | span & LOW_HALF
                for index in range(words):
                    arena[record + HEADER_WORDS + index] = _string_word(text, span, index)
                size += 1
                used += HEADER_WORDS + words
                break
            if slots[slot] >> 32 == hashed:
                index = 0
                while index < words and arena[record + HEADER_WORDS + index] == _string_word(text, span, index):
                    index += 1
                if index == words:
                    break
            slot = (slot + 1) & mask
        arena[record + COUNT] += 1
        if place + item < arena[record + FIRST_SEEN]:
            arena[record + FIRST_SEEN] = place + item
        ids[item] = arena[record + ID_AND_LENGTH] >> 32
    return size, used


@kernel()
def rehash(old_slots: np.ndarray, slots: np.ndarray) -> None:
    mask = len(slots) - 1
    for index in range(len(old_slots)):
        if old_slots[index]:
            slot = old_slots[index] >> 32 & mask
            while slots[slot]:
                slot = (slot + 1) & mask
            slots[slot] = old_slots[index]


@kernel()
def gather_runs(
    ids: np.ndarray, runs: np.ndarray, values: np.ndarray, output: np.ndarray, line_ends: np.ndarray
) -> tuple[int, int]:
    """Concatenate `values[start:stop]` for each id's row of `runs`; return the length and the number of line ends.

    The length at each LINE_END_ID goes to `line_ends`. A length beyond `output` means: call again with more room.
    """
    length = lines = 0
    for item in range(len(ids)):
        if item + 2 * _PREFETCH_DISTANCE < len(ids):
            prefetch_item(runs, 2 * ids[item + 2 * _PREFETCH_DISTANCE])
            prefetch_item(values, runs[ids[item + _PREFETCH_DISTANCE], 0])
        start, stop = runs[ids[item], 0], runs[ids[item], 1]
        if length + stop - start <= len(output):
            for index in range(stop - start):
                output[np.uint64(length + index)] = values[np.uint64(start + index)]
        length += stop - start
        line_ends[lines] = length
        lines += ids[item] == LINE_END_ID
    return length, lines
