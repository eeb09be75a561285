"""Stems and affixes whose rows sum to about a word's row, for tools that can only look up the pieces of a word.

They are learnt from the vocabulary, in which each word counts once, since unseen words are like rare ones.
"""

from collections import Counter
from itertools import chain, product

import numpy as np
from scipy.sparse import csr_array
from tokenizers import Tokenizer, models

from morphemb.runtime.ragged import offsets_of

# The marks around a word. With them, a piece never gets the row of a whole word that is spelt alike.
START, END = "▁", "▕"
# These pieces come first, and have zero rows.
_BLANKS = ("<unk>", START, END)

_LONGEST_AFFIX, _AFFIXES = 4, 600
_STEM_LENGTHS = range(3, 11)
_FEWEST_WORDS_OF_A_STEM = 6
_PIECE_SCORE, _AFFIX_SCORE = -20.0, -15.0
_RIDGE = 4.0
_ITERATIONS = 10


def segmenter(scores: dict[str, float]) -> Tokenizer:
    """It cuts a marked word into the pieces whose scores have the highest sum."""
    return Tokenizer(models.Unigram(list(scores.items()), unk_id=0))


def learn_pieces(words: list[str], rows: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """Return the pieces with their scores, which are all negative, and their rows."""
    scores = _candidates(words)
    ids = [encoding.ids for encoding in segmenter(scores).encode_batch([START + word + END for word in words])]
    columns = np.fromiter(chain.from_iterable(ids), np.int64)
    is_used = np.bincount(columns, minlength=len(scores)) > 0
    is_used[: len(_BLANKS)] = True
    uses = (columns >= len(_BLANKS)).astype(np.float32), np.cumsum(is_used)[columns] - 1, offsets_of([*map(len, ids)])
    used = {piece: score for (piece, score), is_kept in zip(scores.items(), is_used, strict=True) if is_kept}
    return used, ridge_regression(csr_array(uses, (len(words), len(used))), rows)


def _candidates(words: list[str]) -> dict[str, float]:
    """A stem's score grows with the square of its length, so one long stem with short affixes wins."""
    stems: Counter[str] = Counter()
    for before, after in product(range(_LONGEST_AFFIX + 1), range(_LONGEST_AFFIX)):
        stems.update(
            [word[before : len(word) - after] for word in words if len(word) - before - after in _STEM_LENGTHS]
        )
    affixes: Counter[str] = Counter()
    for length in range(1, _LONGEST_AFFIX + 1):
        affixes.update([START + word[:length] for word in words] + [word[-length:] + END for word in words])
    return {
        **dict.fromkeys([*_BLANKS, *sorted(set("".join(words)))], _PIECE_SCORE),
        **{
            stem: _PIECE_SCORE + len(stem) ** 2 / 8 for stem, count in stems.items() if count >= _FEWEST_WORDS_OF_A_STEM
        },
        **{affix: _AFFIX_SCORE for affix, _ in affixes.most_common(min(_AFFIXES, len(words) // 50))},
    }


def ridge_regression(design: csr_array, targets: np.ndarray) -> np.ndarray:
    """Preconditioned conjugate gradients on all the columns at once, where SciPy's solvers take one at a time."""
    gram, residual = (design.T @ design).tocsr(), design.T @ targets
    diagonal = gram.diagonal()[:, None] + np.float32(_RIDGE)
    rows, direction, previous = np.zeros_like(residual), np.zeros_like(residual), np.float32(np.inf)
    for _ in range(_ITERATIONS):
        scaled = residual / diagonal
        progress = np.einsum("ij,ij->j", residual, scaled) + np.float32(1e-30)
        direction = scaled + direction * (progress / previous)
        image = gram @ direction + _RIDGE * direction
        step = progress / np.maximum(np.einsum("ij,ij->j", direction, image), progress / 1e6)
        rows += step * direction
        residual -= step * image
        previous = progress
    return np.asarray(rows, np.float32)
