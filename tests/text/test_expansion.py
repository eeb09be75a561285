import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from morphemb.text.expansion import number_tokens
from morphemb.text.pipeline import Pipeline


def test_numbering_agrees_with_a_dict():
    generator = random.Random(1)
    lines = [
        " ".join("".join(generator.choices("ab\0ب", k=generator.randint(0, 5))) for _ in range(3)) for _ in range(999)
    ]
    rows, tokens = number_tokens(["\n".join(lines[:500]), "\n".join(lines[500:])], threads=2)
    assert tokens == list(dict.fromkeys(" ".join(lines).split()))
    assert [[tokens[i] for i in ids] for ids in np.split(rows.values, rows.offsets[1:-1])] == [
        line.split() for line in lines
    ]


@pytest.mark.parametrize("stop_words", [None, ["b"]])
def test_spellings_agree_with_counting_them(stop_words):
    generator = random.Random(1)
    strings = list({"".join(generator.choices("اأإىيaAbİَ,", k=generator.randint(1, 4))): 0 for _ in range(3000)})
    counts = np.array([generator.random() for _ in strings])
    pipeline, written = Pipeline(lowercase=True, stop_words=stop_words), Pipeline(normalize="diacritics")
    votes = defaultdict(Counter)
    for tokens, count in zip(written.tokenize_lines(strings), counts, strict=True):
        for token in tokens:
            for word in pipeline.tokens(token):
                votes[word][token] += count
    commonest = {word: max(spellings, key=spellings.get) for word, spellings in votes.items()}
    found = pipeline.expand(strings, counts, 1, spellings=True).spellings
    assert found == {word: spelling for word, spelling in commonest.items() if word != spelling}
