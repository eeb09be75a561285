import re

import numpy as np
import pytest


@pytest.fixture(scope="session")
def topical_text(tmp_path_factory):
    """Words on a circle, where a sentence draws its words from around one point, so true neighbours are known."""
    rng = np.random.default_rng(0)
    letters = list("ابتثجحخدذرزسشصضطظعغفقكلمنهوي")
    drawn = ("".join(rng.choice(letters, 5)) for _ in range(300))
    # A letter that comes three times would be read as stretched.
    words = np.array(list(dict.fromkeys(re.sub(r"(.)\1\1", r"\1م\1", word) for word in drawn)))
    centres = rng.integers(len(words), size=(6000, 1))
    rows = (centres + rng.normal(0, 6, (6000, 12)).round().astype(int)) % len(words)
    path = tmp_path_factory.mktemp("text") / "topical.txt"
    path.write_text("".join(" ".join(words[row]) + "\n" for row in rows), encoding="utf-8")
    return path, words.tolist()
