import csv
import json

import pytest

import morphemb

PLACES = [("في الشرق الأوسط", "in the Middle East"), ("في المدينة", "in the city"), ("في القرية", "in the village")]
TOPICS = [
    ("حقوق الإنسان", "human rights"),
    ("الكتاب", "the book"),
    ("المستشفى", "the hospital"),
    ("الكتب", "the books"),
]
PEOPLE = [("الطبيب", "The doctor"), ("المعلم", "The teacher"), ("الولد", "The boy")]


@pytest.fixture(scope="module")
def text(sample):
    pairs = list(zip(*morphemb.read_parallel(sample / "train.ar", sample / "train.en"), strict=True))[:1500]
    for person, place, topic in ((a, b, c) for a in PEOPLE for b in PLACES for c in TOPICS):
        pairs.append((f"- يحب {person[0]} {topic[0]} {place[0]}.", f"={person[1]} likes {topic[1]} {place[1]}."))
    return pairs


@pytest.fixture(scope="module")
def vectors(text):
    return morphemb.train_bilbowa(text, dim=48, threads=1)


def best(rows):
    return {row.term: row for row in reversed(rows)}


def test_terms_of_several_words_in_both_directions(vectors, text):
    rows, reversed_rows = (best(morphemb.build_glossary(vectors, text, reverse=way)) for way in (False, True))
    assert rows["الشرق الأوسط"][1:4] == ("Middle East", 1.0, 12)
    assert reversed_rows["human rights"][1:4] == ("حقوق الإنسان", 1.0, 9)
    assert rows["المستشفى"].translation == "hospital"
    assert reversed_rows["mother"].translation in ("أم", "الأم")
    assert not {"في", "the", "."} & {*rows, *reversed_rows}
    assert all((row.example, row.translated_example) in text for row in rows.values())
    assert "الشرق الأوسط" in rows["الشرق الأوسط"].example


def test_lemmas_gather_their_forms(vectors, text):
    forms = morphemb.build_glossary(vectors, text, terms=["الكتاب", "الكُتُب"], k=1)
    assert [row[:2] for row in forms] == [("الكتاب", "book"), ("الكتب", "books")]
    lemmas = best(morphemb.build_glossary(vectors, text, lemmas=True))
    assert "الكتب" not in lemmas and lemmas["كتاب"].translation == "book"
    assert lemmas["كتاب"].count >= sum(row.count for row in forms)
    words = dict(vectors.lexicon(lemmas=True))
    assert len({"كتاب", "الكتاب", "الكتب"} & set(words)) == 1 and not any(
        "books" in dict(own) for own in words.values()
    )


def test_lemmas_keep_capitals_and_plural_phrases_and_unknown_words_stay_whole(text):
    terms = [("وسايل الاعلام", "media"), ("الفريسيون", "Pharisees")]
    ends = zip(text[800:840], terms * 20, strict=True)
    pairs = text[:800] + [(f"{ar[:-1]} {term[0]}.", f"{en[:-1]} {term[1]}.") for (ar, en), term in ends]
    # A lemma with no part of speech is trusted only if the text has it as a word.
    pairs.append(("جاء فريسي.", "A Pharisee came."))
    rows = morphemb.build_glossary(morphemb.train_bilbowa(pairs, dim=48, threads=1), pairs, lemmas=True)
    assert ("وسايل الاعلام", "media") in {row[:2] for row in rows}
    assert "Pharisee" in {row.translation for row in rows}


def test_a_name_keeps_its_capital_and_a_singular_gets_a_singular(text):
    ends = zip(text[800:840], ["hurricanes"] * 30 + ["hurricane"] * 10, strict=True)
    pairs = text[:800] + [(f"{ar[:-1]} إعصار.", f"{en[:-1]} {word}.") for (ar, en), word in ends]
    pairs += [(f"زامبيا {ar}", f"Zambia {en}") for ar, en in text[840:870]]
    pairs += [(f"{ar} {ar[:-1]} زامبيا.", f"{en} {en[:-1]} Zambia.") for ar, en in text[870:880]]
    rows = morphemb.build_glossary(morphemb.train_bilbowa(pairs, dim=48, threads=1), pairs, lemmas=True)
    assert {("إعصار", "hurricane"), ("زامبيا", "Zambia")} <= {row[:2] for row in rows}


def test_the_command_writes_tsv_and_csv_for_excel(vectors, text, sample, write, tmp_path, cli, cli_error):
    vectors.save(tmp_path / "m")
    command = (
        "lexicon",
        tmp_path / "m",
        "--parallel",
        write("a.ar", [p[0] for p in text]),
        write("a.en", [p[1] for p in text]),
    )
    rows = [line.split("\t") for line in cli(*command).stdout.splitlines()]
    cli(*command, "-o", tmp_path / "g.csv")
    assert (tmp_path / "g.csv").read_bytes().startswith(b"\xef\xbb\xbfar,en,score,count,example,translated example\r\n")
    with (tmp_path / "g.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == rows
    assert not any(cell.startswith(("=", "-")) for row in rows for cell in row)
    assert morphemb.evaluate_lexicon(vectors, tmp_path / "g.csv").precision[5] > 80
    record = json.loads(cli(*command, "Middle East", "--reverse", "--json").stdout)["translations"]
    assert [(own["word"], own["count"]) for own in record["Middle East"]] == [("الشرق الأوسط", 12)]
    assert "no translation" in cli_error(*command, "زرافة")
    assert "need --parallel" in cli_error("lexicon", tmp_path / "m", "--max-words", 2)
