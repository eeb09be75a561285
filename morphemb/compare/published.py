"""The figures that the two papers print, and how to recognise their test sets.

A report shows a figure only beside a score on the same test set. The second paper's dictionary was never published.
"""

import hashlib
from collections.abc import Sequence

PAPER_A = "Shapiro and Duh (2018)"
PAPER_B = "Alqaisi and O'Keefe (2019)"

# The digests of Arabic WordSim-353, as its authors and as DKPro distribute it.
WORDSIM_353 = ("8fb01deb", "3e727352")

# Table 1, by (row, part): for each normalisation, Spearman with unseen words as zero, and composed.
SIMILARITY: dict[tuple[str, str], dict[str, tuple[float, ...]]] = {
    ("word2vec-half", "both"): {"diacritics": (0.52,), "full": (0.52,)},
    ("word2vec", "both"): {"diacritics": (0.51,), "full": (0.53,)},
    ("fasttext-half", "both"): {"diacritics": (0.53, 0.55), "full": (0.55, 0.55)},
    ("fasttext", "both"): {"diacritics": (0.53, 0.55), "full": (0.54, 0.55)},
    ("morph", "word"): {"diacritics": (0.15,), "full": (0.15,)},
    ("morph", "both"): {"diacritics": (0.54, 0.55), "full": (0.54, 0.55)},
    ("morph", "lemma"): {"diacritics": (0.59, 0.60), "full": (0.59, 0.60)},
}

# Table 2: thousands of sentences, tokens and types.
SIZES = {"embeddings": (1751, 79_793, 1263), "train": (175, 2855, 152), "dev": (2, 30, 8), "test": (2, 29, 8)}

# Table 3, and Table 4 on the sentences with rare variants.
BLEU = {
    "all": {
        "random": 26.55,
        "bpe": 27.80,
        "characters": 26.46,
        "word2vec-fixed": 26.97,
        "word2vec": 28.38,
        "morph-fixed": 28.15,
        "morph": 28.76,
        "fasttext-fixed": 28.66,
        "fasttext": 29.10,
    },
    "rare": {"random": 22.85, "word2vec": 24.89, "morph": 25.49, "fasttext": 25.77},
}

# Table 1 of the second paper: thousands of Arabic tokens in the long pairs. The short ones have about 190 each.
LONG_PAIR_TOKENS = {"D0": 774, "ATB": 901, "D3": 975}

# Tables 4 to 6, by (size, lengths): for each scheme, the mean accuracy at 1, 3 and 5.
ACCURACY = {
    (100, (5, 10)): {"D0": (15.32, 18.82, 20.99), "ATB": (17.86, 23.45, 28.31), "D3": (18.98, 26.04, 28.32)},
    (100, (17, 80)): {"D0": (16.14, 19.99, 21.94), "ATB": (17.88, 23.85, 27.49), "D3": (22.92, 31.59, 33.82)},
    (200, (5, 10)): {"D0": (21.19, 27.71, 30.28), "ATB": (25.86, 33.14, 37.60), "D3": (26.34, 34.74, 37.02)},
    (200, (17, 80)): {"D0": (22.22, 28.87, 31.32), "ATB": (22.89, 30.19, 31.60), "D3": (32.83, 41.06, 43.90)},
    (300, (5, 10)): {"D0": (26.88, 33.99, 37.67), "ATB": (31.12, 39.94, 42.72), "D3": (31.80, 42.48, 44.74)},
    (300, (17, 80)): {"D0": (30.38, 37.09, 40.39), "ATB": (33.81, 43.73, 46.04), "D3": (40.38, 49.16, 51.25)},
}


def is_ted_test(references: Sequence[str]) -> bool:
    """Whether these are the references of the first paper's test set, however they are tokenised."""
    letters = "".join(filter(str.isalpha, "".join(references).lower()))
    return hashlib.sha256(letters.encode()).hexdigest().startswith("882d54e1")
