"""`train analyzer`, on a made-up language whose grammar is the oracle."""

import json
import pickle
import random
import shutil

import pytest

import morphemb
from morphemb import MorphembError, Pipeline, Sentences

LANG = "qaa"


def sentences(seed, count):
    """After `ta` comes a verb in -mi, and after `ku` a noun. Its plural is also in -mi, and ve- means "and"."""
    generator = random.Random(seed)
    for _ in range(count):
        verb, noun = ("".join(generator.choices("bdfglnprsaeiou", k=5)) for _ in range(2))
        phrases = [
            [("ta", "ta", "AUX", "_"), (f"{verb}mi", f"{verb}ek", "VERB", "Tense=Past")],
            [("ku", "ku", "DET", "_"), (generator.choice(["", "ve"]) + f"{noun}mi", noun, "NOUN", "Number=Plur")],
        ]
        generator.shuffle(phrases)
        yield [*phrases[0], *phrases[1], (".", ".", "PUNCT", "_")]


def conllu(path, seed, count):
    rows = (
        [
            f"{n}\t{word}\t{lemma}\t{pos}\t_\t{feats}\t_\t_\t_\t" + ("SpaceAfter=No" if n == 4 else "_")
            for n, (word, lemma, pos, feats) in enumerate(s, 1)
        ]
        for s in sentences(seed, count)
    )
    path.write_text("".join("\n".join([*lines, "", ""]) for lines in rows), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cli):
    root = tmp_path_factory.mktemp("analyzer")
    files = conllu(root / "a.conllu", 0, 50), conllu(root / "b.conllu", 1, 50)
    record = json.loads(cli("train", "analyzer", *files, "--lang", LANG, "-o", root / "analyzer", "--json").stdout)
    assert (record["sentences"], record["tokens"], record["tags"]) == (100, 500, 5)
    return root / "analyzer"


def test_new_words_get_rules_chosen_by_context(folder, tmp_path, cli):
    gold = conllu(tmp_path / "test.conllu", 2, 40)
    record = json.loads(cli("eval", "lemmas", gold, "--analyzer", folder, "--raw", "--json").stdout)
    assert min(record["accuracy"], record["pos"], record["features"]) > 97 and record["tokenization"] == 100
    assert morphemb.evaluate_lemmas(gold, Pipeline(analyzer=folder, context=False)).accuracy < 90


def test_an_artefact_carries_its_analyser(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    line = "ta solanmi ku solanmi."
    morphemb.build_corpus(Sentences([line]), tmp_path / "corpus", Pipeline(analyzer=copy))
    shutil.rmtree(copy)
    corpus = morphemb.Corpus.load(tmp_path / "corpus")
    expected = ["ta", "solanek", "ku", "solan", "."]
    assert list(corpus.sentences(lemmas=True)) == [expected]
    assert [token.lemma for token in pickle.loads(pickle.dumps(corpus.pipeline)).analyze(line)] == expected


def test_a_wrong_or_damaged_folder_is_named(folder, tmp_path):
    with pytest.raises(MorphembError, match=f"trained for --lang {LANG}, not ar"):
        Pipeline("ar", analyzer=folder)
    copy = shutil.copytree(folder, tmp_path / "copy")
    tables = copy / "analyzer_tables.json"
    tables.write_bytes(tables.read_bytes().replace(b"VERB", b"NOUN"))
    with pytest.raises(MorphembError, match="damaged"):
        Pipeline(analyzer=copy)
    with pytest.raises(MorphembError, match="cannot build on"):
        morphemb.train_analyzer([("a", "b")], tmp_path / "new", lang=LANG, analyzer=str(folder))


def test_arabic_keeps_its_database_under_the_new_conventions(tmp_path):
    """The table has no tags, cites the feminine of one noun as its masculine, and has sense numbers and diacritics."""
    rows = [("صديقتي", "صَدِيق_1"), ("صديقة", "صَدِيق_1"), ("الصديقة", "صَدِيق_1"), ("الكتب", "كِتاب_1"), ("19", "DIGIT")]
    rows += [("بيتها", "بَيت"), ("المدارس", "مَدرَسَة"), ("يلعبون", "لَعِب"), ("والقلم", "قَلَم")]
    pipeline = morphemb.train_analyzer(rows, tmp_path / "gulf", lang="afb")
    tokens = pipeline.analyze("وصديقتها بالمفاتيح 20")
    assert [(token.lemma, token.pos) for token in tokens] == [("صديق", "NOUN"), ("مفتاح", "NOUN"), ("20", "NUM")]
    assert tokens[1].root == "ف.ت.ح"
    assert Pipeline(analyzer=tmp_path / "gulf", scheme="D3").tokens("بالمفاتيح") == ["ب+", "ال+", "مفاتيح"]
    assert Pipeline(analyzer=tmp_path / "gulf", normalize="none").analyze("صديقتي")[0].lemma == "صَدِيق"


def test_a_multiword_token_is_learnt_as_it_is_written(tmp_path):
    rows = ["1-2\tvedom\t_\t_", "1\tve\tve\tCCONJ", "2\tdom\tdom\tNOUN", "3\tsal\tsal\tVERB"]
    (tmp_path / "a.conllu").write_text("".join(row + "\t_" * 6 + "\n" for row in rows), encoding="utf-8")
    pipeline = morphemb.train_analyzer(tmp_path / "a.conllu", tmp_path / "out", lang=LANG)
    assert [(token.lemma, token.pos) for token in pipeline.analyze("vedom sal")] == [("dom", "NOUN"), ("sal", "VERB")]


def test_gold_of_another_language_leaves_no_folder(tmp_path, cli_error):
    gold = conllu(tmp_path / "a.conllu", 0, 5)
    assert "--lang" in cli_error("train", "analyzer", gold, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()
