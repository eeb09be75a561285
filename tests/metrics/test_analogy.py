import json

import numpy as np
import pandas as pd
import pytest

import morphemb
from morphemb.metrics.analogy_questions import read_questions

ROWS = [("man", "king", "woman", "queen"), ("he", "his", "she", "her"), ("cat", "cats", "dog", "dogs")]
SECTIONS = ["gender", "gender", "plural"]
PLAIN = ": gender\nman king woman queen\nhe his she her\n: plural\ncat cats dog dogs\n"


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    """Imported vectors in which `a7` is to `b7` as `a9` is to `b9`, but for noise, and questions about them."""
    folder, generator = tmp_path_factory.mktemp("analogy"), np.random.default_rng(0)
    stems = ["".join(generator.choice(list("cdefghij"), 6)) for _ in range(40)]
    rows = generator.normal(size=(40, 1, 8)) + generator.normal(size=(3, 8)) + 0.5 * generator.normal(size=(40, 3, 8))
    words = [kind + stem for stem in stems for kind in "abz"]
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, rows.reshape(-1, 8), strict=True))
    (folder / "vectors.vec").write_text("120 8\n" + "".join(lines))
    questions = []
    for kind in "bz":
        pairs = (generator.choice(stems, 2, replace=False) for _ in range(60))
        questions += [f": {kind}", *(f"a{x} {kind}{x} a{y} {kind}{y}" for x, y in pairs)]
    (folder / "questions.txt").write_text("\n".join([*questions, f"a{stems[0]} b{stems[0]} a{stems[1]} absent\n"]))
    morphemb.import_vectors(folder / "vectors.vec").save(folder / "model")
    return folder


def test_scores_are_gensims_and_an_unknown_word_counts_as_wrong(noisy, cli):
    from gensim.models import KeyedVectors

    theirs = KeyedVectors.load_word2vec_format(noisy / "vectors.vec")
    record = json.loads(cli("eval", "analogy", noisy / "model", noisy / "questions.txt", "--json").stdout)
    overall, sections = theirs.evaluate_word_analogies(noisy / "questions.txt", dummy4unknown=True)
    assert 20 < record["accuracy"] == pytest.approx(100 * overall)
    assert record["accuracy_covered"] == pytest.approx(100 * theirs.evaluate_word_analogies(noisy / "questions.txt")[0])
    assert (record["coverage"], record["unknown"]) == (pytest.approx(120 / 121), ["absent"])
    for section, size in zip(sections, (60, 61), strict=False):
        ours = record["sections"][section["section"]]
        assert (ours["accuracy"], ours["questions"]) == (pytest.approx(100 * len(section["correct"]) / size), size)


def test_the_answers_are_those_that_a_user_gets(noisy):
    vectors = morphemb.load(noisy / "model")
    score = morphemb.evaluate_analogy(vectors, noisy / "questions.txt", restrict_vocab=60)
    assert 0.3 < score.coverage < 0.7
    for (a, b, c, d), answer in zip(score.data.words, score.answers, strict=True):
        is_searched = d in vectors.words[:60]
        assert answer == (vectors.most_similar([b, c], [a], restrict_vocab=60)[0][0] if is_searched else None)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("man king", "man\xa0king"),
        "\ufeff# A comment\r\n" + PLAIN.replace("\n", " \r\n\r\n").replace(": ", ":"),
        PLAIN.replace(" ", "\t").replace(":\t", ": "),
        '": gender",,,\nman,king,woman,queen\nhe,his,she,her\n: plural,,,\ncat,cats,dog,dogs\n',
        "a,b,c,d,section\nman,king,woman,queen,gender\nhe,his,she,her,gender\ncat,cats,dog,dogs,plural\n",
        "gender\tman\tking\twoman\tqueen\ngender\the\this\tshe\ther\nplural\tcat\tcats\tdog\tdogs\n",
    ],
)
def test_files_as_people_save_them_hold_the_same_questions(text, tmp_path):
    (tmp_path / "questions").write_bytes(text.encode())
    data = read_questions(tmp_path / "questions")
    assert (data.words, data.sections) == (ROWS, SECTIONS)


def test_questions_come_as_python_holds_them():
    frame = pd.DataFrame(ROWS).assign(category=SECTIONS)
    for given in frame, {"gender": ROWS[:2], "plural": ROWS[2:]}:
        assert (read_questions(given).words, read_questions(given).sections) == (ROWS, SECTIONS)
    assert read_questions(ROWS).sections == ["all"] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (": first\nonly two\n" + PLAIN, "line 2"),
        (": only a section\n", "no rows"),
        (PLAIN + "one two three\n" + PLAIN * 2, "line 6: there are 3 words, not 4"),
        (PLAIN + "a b new york c\n" + PLAIN * 2, "line 6: there are 5 words"),
        ("cat\tdog\t7.5\nsun\tmoon\t3.0\n", "four columns of words"),
        ("رجل ملك امرأة ملكة\nولد بنت أب أم\n", "another language"),
        (PLAIN, "only 0 of the 3 questions"),
    ],
)
def test_bad_questions_are_named(text, message, noisy, tmp_path, cli_error):
    (tmp_path / "questions").write_text(text, encoding="utf-8")
    assert message in cli_error("eval", "analogy", noisy / "model", tmp_path / "questions")
