import random

import pytest

from morphemb.languages.arabic.analysis import analyzer
from morphemb.text.pipeline import Pipeline

pytestmark = pytest.mark.usefixtures("almor")


def _varied(word, generator):
    """The word as it might be typed, with a wrong hamza, a clitic or some diacritics."""
    letters = [generator.choice({"ا": "ااأإآٱ", "ي": "ييى", "ة": "ةه", "أ": "أا"}.get(c, c)) for c in word]
    marks = [""] * generator.choice([3, 1000]) + [*"ًَُِّْٰ"]
    start, end = generator.choice(["", "", "و", "بال", "لل", "َ"]), generator.choice(["", "", "ها", "ات", "اً", "ية"])
    return start + "".join(letter + generator.choice(marks) for letter in letters) + end


@pytest.mark.parametrize(
    "settings", [{"scheme": "S5SF", "normalize": "none"}, {"scheme": "DIAC"}, {"normalize": "enr"}]
)
def test_words_get_the_same_analyses_one_by_one_as_in_bulk(settings, sample_words, monkeypatch):
    generator = random.Random(str(settings))
    invented = ["".join(generator.choices("ابتثسلمنهويكفقةىڤ", k=generator.randint(1, 9))) for _ in range(500)]
    words = [*generator.sample(sample_words, 1000), *invented, "ب" * 30, "ب" * 31, "َ"]
    words += [_varied(word, generator) for word in words]

    def analyses(few_words):
        monkeypatch.setattr(analyzer, "_FEW_WORDS", few_words)
        return [pipeline.analyze_lines(words) for pipeline in (Pipeline(**settings), Pipeline(**settings).learn(words))]

    assert analyses(0) == analyses(10**6)
