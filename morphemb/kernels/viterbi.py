"""The Viterbi algorithm over a lattice of candidate analyses, with hashed features of adjacent words.

This module does not import Numba. The function runs as it stands on a few words, and compiled on many. Its scores are
integers, so the two agree exactly.
"""

from typing import Any

# The fields of a lattice's row. SIZE is how many candidates the word has, and is read from its first row.
SCORE, TAG, LEXEME, SIZE = range(4)
ROW_WIDTH = 4
MOST_CANDIDATES = 12
TEMPLATES = 6
# A score of this much is a factor of ten.
SCORE_UNIT = 64
# A path that trails the best by more is not continued.
BEAM = 3 * SCORE_UNIT
# Two sets of path scores, then the keys of the previous candidate and of each current one.
WORK_SIZE = 2 * MOST_CANDIDATES + (1 + MOST_CANDIDATES) * TEMPLATES


def best_path(
    starts: Any, rows: Any, tag_keys: Any, keys: Any, weights: Any, shift: int, work: Any, back: Any, chosen: Any
) -> None:
    """Write the best row of each word to `chosen`. A word is given as its first row, and row 0 is a line end.

    The first and last words must have one candidate each. A feature's key is the sum of a half from each word: a hash
    of part of its tag, plus a multiple of its lexeme's hash. `tag_keys` starts with the multipliers, as if of tag 0.
    `keys` is sorted, and a key lies at or soon after slot `key >> shift`.
    """
    left, right = 2 * MOST_CANDIDATES, 2 * MOST_CANDIDATES + TEMPLATES
    old, new, earlier_size = 0, MOST_CANDIDATES, 1
    work[old] = 0
    for word in range(1, len(starts)):
        size = rows[ROW_WIDTH * starts[word] + SIZE]
        back[MOST_CANDIDATES * word] = 0
        if size == 1 and earlier_size == 1:
            continue
        for current in range(size):
            row = ROW_WIDTH * (starts[word] + current)
            tag, lexeme = 2 * TEMPLATES * rows[row + TAG] + TEMPLATES, rows[row + LEXEME]
            for k in range(TEMPLATES):
                work[right + TEMPLATES * current + k] = tag_keys[tag + k] + lexeme * tag_keys[TEMPLATES + k]
            work[new + current] = -(1 << 40)

        for earlier in range(earlier_size):
            if work[old + earlier] < -BEAM:
                continue
            row = ROW_WIDTH * (starts[word - 1] + earlier)
            tag, lexeme = 2 * TEMPLATES * rows[row + TAG], rows[row + LEXEME]
            for k in range(TEMPLATES):
                work[left + k] = tag_keys[tag + k] + lexeme * tag_keys[k]
            for current in range(size):
                score = work[old + earlier]
                for k in range(TEMPLATES):
                    key = (work[left + k] + work[right + TEMPLATES * current + k]) & 0xFFFFFFFF
                    slot = key >> shift
                    while keys[slot] < key:
                        slot += 1
                    score += weights[slot] * (keys[slot] == key)
                if score > work[new + current]:
                    work[new + current] = score
                    back[MOST_CANDIDATES * word + current] = earlier

        highest = -(1 << 40)
        for current in range(size):
            work[new + current] += rows[ROW_WIDTH * (starts[word] + current) + SCORE]
            highest = max(highest, work[new + current])
        for current in range(size):
            work[new + current] -= highest
        old, new, earlier_size = new, old, size

    choice = 0
    for word in range(len(starts) - 1, 0, -1):
        # A word alone on its line has no context.
        is_alone = choice > 0 and starts[word - 1] == 0 and starts[word + 1] == 0
        chosen[word] = starts[word] + (0 if is_alone else choice)
        choice = back[MOST_CANDIDATES * word + choice]
    chosen[0] = starts[0]
