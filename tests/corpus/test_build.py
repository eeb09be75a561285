import bz2
import copy
import gzip
import json
import lzma
import pickle
import random
import sqlite3
from collections import Counter

import numpy as np
import pandas as pd
import psutil
import pytest
from gensim.models import Word2Vec

from morphemb.corpus.build import build_corpus, open_corpus
from morphemb.corpus.corpus import Corpus
from morphemb.corpus.statistics import describe_corpus
from morphemb.embeddings.training.monolingual import train
from morphemb.io.lines import MAX_TOKEN_BYTES
from morphemb.io.sources import Sentences
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline, Token

AS_IS = Pipeline(pretokenized=True)
ENGLISH = Pipeline(lang="en")


def mapped_files():
    return " ".join(mapping.path for mapping in psutil.Process().memory_maps())


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


@pytest.mark.usefixtures("small_blocks")
def test_vocabulary_and_counts_agree_with_gensim(build, sample):
    model = Word2Vec(min_count=1, vector_size=1)
    model.build_vocab(corpus_file=str(sample / "train.ar"))
    corpus = build(sample / "train.ar", AS_IS, threads=3)
    expected = {word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key}
    assert dict(zip(corpus.words, corpus.word_counts, strict=True)) == expected
    assert corpus.word_counts.tolist() == list(expected.values())
    assert (len(corpus), len(corpus.tokens)) == (model.corpus_count, model.corpus_total_words)


@pytest.mark.usefixtures("small_blocks")
def test_a_corpus_is_the_pipeline_applied_line_by_line(build, sample):
    corpus = build(sample / "train.ar", threads=2)
    expected = [Pipeline().tokens(line) for line in lines_of(sample / "train.ar")]
    assert list(corpus.sentences()) == expected
    # most_common breaks ties by first appearance.
    ranked = Counter(word for line in expected for word in line).most_common()
    assert list(zip(corpus.words, corpus.word_counts, strict=True)) == ranked


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(3))
def test_random_text_in_several_files(build, saved, seed):
    generator = random.Random(seed)
    alphabet = ["a", "ب", "🔑", "abcdefgh", " ", " ", "\n", "\t", "\xa0", "\u2028", "\x85", "\u3000", "\u200b"]
    texts = ["".join(generator.choices(alphabet, k=generator.randrange(5000))) + "z" for _ in range(4)]
    corpus = build([saved(text, f"part{n}") for n, text in enumerate(texts)], AS_IS, threads=4)
    assert list(corpus.sentences()) == [line.split() for text in texts for line in text.split("\n")]


@pytest.mark.usefixtures("small_blocks")
def test_the_bytes_depend_on_neither_threads_nor_how_the_text_is_stored(build, saved, sample, files_of):
    lines = lines_of(sample / "train.ar")
    parts = ["\r\n".join(lines[start:stop]) for start, stop in [(0, 100), (100, 2500), (2500, None)]]
    paths = [
        saved(gzip.compress(parts[0].encode("utf-16")), "parts/a.gz"),
        saved(lzma.compress(parts[1].encode("utf-8-sig")), "parts/b.xz"),
        saved(bz2.compress(parts[2].encode()), "parts/c.bz2"),
    ]
    saved(b"\0\0", "parts/.DS_Store")
    expected = files_of(build(sample / "train.ar", threads=1))
    for threads in (1, 2, 7):
        assert files_of(build(paths, threads=threads)) == expected
    assert files_of(build(paths[0].parent)) == expected
    assert files_of(build(Sentences(lines))) == expected
    assert files_of(build(line.split() for line in lines)) == expected


def test_lemmas_change_no_word_id(build, sample):
    plain, analyzed = build(sample / "train.en", ENGLISH), build(sample / "train.en", ENGLISH, lemmas=None)
    assert len(analyzed.lemmas) < len(plain.lemmas)
    assert analyzed.words == plain.words == plain.lemmas
    assert analyzed.word_counts.tolist() == plain.word_counts.tolist()
    assert analyzed.entry_words[analyzed.tokens].tolist() == plain.entry_words[plain.tokens].tolist()
    expected = [[token.lemma for token in analyzed.pipeline.analyze(line)] for line in lines_of(sample / "train.en")]
    assert list(analyzed.sentences(lemmas=True)) == expected
    ranked = Counter(lemma for line in expected for lemma in line).most_common()
    assert list(zip(analyzed.lemmas, analyzed.lemma_counts, strict=True)) == ranked


def test_a_language_with_no_analyser_needs_no_option(build):
    assert not build(Sentences(["a b"]), Pipeline(lang="zz"), lemmas=None).pipeline.has_lemmas


def test_an_analyser_that_reads_context_sees_whole_lines(build, saved, monkeypatch, small_blocks):
    def lemma_is_the_next_word(self, lines):
        return [
            [Token(a, b, "", True) for a, b in zip(words, [*words[1:], "END"], strict=True)]
            for words in map(str.split, lines)
        ]

    monkeypatch.setattr(Pipeline, "needs_context", property(lambda self: self.has_lemmas))
    monkeypatch.setattr(Pipeline, "lemmatize_lines", lemma_is_the_next_word)
    corpus = build(saved("a b a c " * 400 + "\n"), ENGLISH, lemmas=True, threads=2)
    assert list(corpus.sentences(lemmas=True)) == [[*(["b", "a", "c", "a"] * 400)[:-1], "END"]]
    assert (corpus.words, len(corpus.entry_words)) == (["a", "b", "c"], 5)


def test_one_huge_line_is_not_cut(build, saved):
    corpus = build(saved("كلمة أخرى " * 400_000), AS_IS)
    assert corpus.sentence_starts.tolist() == [0, 800_000]
    assert corpus.word_counts.tolist() == [400_000, 400_000]


def test_the_token_limit(build, saved):
    longest = "x" * MAX_TOKEN_BYTES
    assert build(saved(f"a\nb {longest} c"), AS_IS).words == ["a", "b", longest, "c"]
    with pytest.raises(MorphembError, match="text, line 2: more than 1,048,576 bytes"):
        build(saved(f"a\nb {longest}x c"), AS_IS)


def test_sentences_are_read_on_the_calling_thread(build):
    rows = sqlite3.connect(":memory:").execute("values ('a b'), ('c\nd')")
    assert list(build(Sentences(row[0] for row in rows), AS_IS, threads=4).sentences()) == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (["the keys", "are here"], "morphemb.Sentences"),
        ([["a", 1]], "Item 0 .* not text"),
        ([], "No text"),
        (5, "not int"),
    ],
)
def test_mistakes_from_python(build, sources, message):
    with pytest.raises(MorphembError, match=message):
        build(sources)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\xff\x01", "bad, line 1"), (gzip.compress(b"a b c" * 99)[:-9], "bad is truncated")],
    ids=["bytes", "truncated"],
)
def test_a_bad_file_among_good_ones_leaves_nothing(cli_error, saved, sample, tmp_path, content, message, threads):
    paths = [sample / "train.ar", saved(content, "bad"), sample / "dev.ar"]
    assert message in cli_error("corpus", *paths, "-o", tmp_path / "out", "--no-lemmas", "--threads", threads)
    assert [path.name for path in tmp_path.iterdir()] == ["bad"]


@pytest.mark.parametrize("content", ["", "\n \n", "\u200f\n"])
def test_text_with_no_words(cli_error, saved, tmp_path, content):
    assert "o words" in cli_error("corpus", saved(content), "-o", tmp_path / "out", "--no-lemmas")


def test_the_command_reads_standard_input_and_keeps_an_existing_output(cli, cli_error, tmp_path):
    arguments = ["corpus", "-", "-o", tmp_path / "out", "--lang", "en", "--json"]
    figures = json.loads(cli(*arguments, stdin="keys key\n\nkeys\n").stdout)
    assert [figures[key] for key in ("sentences", "blank_lines", "tokens", "types", "lemma_types")] == [2, 1, 3, 2, 1]
    assert "--force" in cli_error(*arguments, stdin="other")
    assert "no words" in cli_error(*arguments, "--force", stdin="")
    assert Corpus.load(tmp_path / "out").words == ["keys", "key"]


def test_corpora_and_text_merge_as_if_built_together(build, saved, sample, files_of):
    paths = [sample / "dev.en", saved("\n\nOne more line.\n\n"), sample / "train.en"]
    first, last = (build(path, ENGLISH, lemmas=True) for path in paths[::2])
    assert files_of(build([first, paths[1], last.folder])) == files_of(build(paths, ENGLISH, lemmas=True))


def test_a_merge_keeps_line_ends_that_fall_between_its_blocks(build):
    lines = ["a " * (1 << 16), "", "b " * (1 << 16)]
    corpus = build(Sentences(lines), AS_IS)
    assert list(build([corpus, corpus]).sentences()) == [line.split() for line in lines * 2]


def test_corpora_that_disagree_are_refused(build):
    with pytest.raises(MorphembError, match="lang ar and en"):
        build([build(Sentences(["باب"])), build(Sentences(["a"]), ENGLISH)])


def test_opening_a_stored_corpus(build):
    plain, analyzed = build(Sentences(["keys"]), ENGLISH), build(Sentences(["keys"]), ENGLISH, lemmas=True)
    with open_corpus(analyzed.folder, ENGLISH, lemmas=False) as corpus:
        assert corpus.folder == analyzed.folder
    with pytest.raises(MorphembError, match="has no lemmas"), open_corpus(plain.folder, None, lemmas=True):
        pass
    lowered = Pipeline(lang="en", lowercase=True)
    with pytest.raises(MorphembError, match="lowercase False and True"), open_corpus(plain, lowered, lemmas=False):
        pass


def test_text_is_opened_in_a_folder_that_goes_away(saved):
    with open_corpus(saved("a b"), ENGLISH, lemmas=False) as corpus:
        assert corpus.words == ["a", "b"]
        assert str(corpus.folder) in mapped_files()
    # Windows cannot delete a file that is still mapped.
    assert str(corpus.folder) not in mapped_files()
    assert not corpus.folder.exists()


def test_the_unseen_share_of_a_test_set(build, saved):
    corpus = build(Sentences(["keys door", "door"]), ENGLISH, lemmas=True)
    figures = describe_corpus(corpus, saved("key key door window\n"))
    assert figures["singletons"] == 1
    assert (figures["unseen_tokens_percent"], figures["unseen_lemma_tokens_percent"]) == (75, 25)
    assert figures["unseen_types_percent"] == pytest.approx(200 / 3)


def test_arabic_lemmas_change_no_word_id_and_match_the_stored_pipeline(build, shared_data, files_of):
    path = shared_data / "parallel" / "ntrex" / "test.ar"
    plain, analyzed = build(path), build(path, lemmas=True, threads=2)
    assert analyzed.words == plain.words
    assert analyzed.entry_words[analyzed.tokens].tolist() == plain.tokens.tolist()
    expected = [[token.lemma for token in tokens] for tokens in analyzed.pipeline.analyze_lines(lines_of(path))]
    assert list(analyzed.sentences(lemmas=True)) == expected
    assert files_of(build(path, lemmas=True, threads=1)) == files_of(analyzed)


def test_word2vec_from_a_corpus_with_lemmas_equals_word2vec_from_its_text(build, sample):
    settings = {"dim": 8, "epochs": 1, "threads": 1, "pipeline": ENGLISH}
    from_corpus = train("word2vec", build(sample / "train.en", ENGLISH, lemmas=True), **settings)
    from_text = train("word2vec", sample / "train.en", **settings)
    assert from_corpus.words == from_text.words
    assert from_corpus.matrix.tobytes() == from_text.matrix.tobytes()


@pytest.mark.parametrize("text", ["The keys are on the table.\n" * 9 + "و", "Ключи на столе."])
def test_text_in_another_script_is_refused_unless_taken_as_it_is(build, saved, text):
    with pytest.raises(MorphembError, match=r"almost no letters of the language ar .*--lang"):
        build(saved(text))
    assert len(build(saved(text), AS_IS).tokens) == len(text.split())


def test_foreign_words_buckwalter_and_unlisted_languages_are_not_refused(build, saved):
    assert "الرابط" in build(saved("الرابط https://example.org/a/long/path by @someone RT")).words
    assert build(saved("ktb Alwld"), from_buckwalter=True).words == ["كتب", "الولد"]
    assert build(saved("ключи"), Pipeline(lang="zz")).words == ["ключи"]


def test_sentences_do_not_hide_a_file_in_another_language(build, saved):
    with pytest.raises(MorphembError, match=r"almost no letters of the language ar in .*english"):
        build([Sentences(["ذهب الولد"] * 9), saved("the boy left", "english")])


TEXTS = ["ذهب الولد", "الجو جميل", "شكرا"]


@pytest.mark.parametrize(
    "given",
    [
        lambda: pd.Series(TEXTS, index=[2, 0, 1]),
        lambda: np.array(TEXTS),
        lambda: iter(TEXTS),
        lambda: dict(enumerate(TEXTS)).values(),
        lambda: pd.Series(TEXTS).str.split(),
        lambda: [np.array(text.split()) for text in TEXTS],
        lambda: Sentences(pd.DataFrame({"text": TEXTS})),
        lambda: pd.DataFrame({"id": [1, 2, 3], "review": TEXTS, "label": ["good", "bad", None]}),
        lambda: {"id": [1, 2, 3], "review": TEXTS},
        lambda: [{"id": number, "review": text} for number, text in enumerate(TEXTS)],
        lambda: ({"id": number, "review": text} for number, text in enumerate(TEXTS)),
        lambda: [pd.Series(TEXTS[:2]), Sentences(TEXTS[2:])],
    ],
)
def test_text_as_python_users_hold_it(build, given):
    assert list(build(given()).sentences()) == [text.split() for text in TEXTS]


def test_a_series_or_generator_of_paths_is_read_as_files(build, saved):
    paths = [str(saved(text, f"part{number}")) for number, text in enumerate(TEXTS)]
    for given in (pd.Series(paths), iter(paths)):
        assert list(build(given).sentences()) == [text.split() for text in TEXTS]
    with pytest.raises(MorphembError, match=r"mistyped\.txt does not exist"):
        build(iter(["mistyped.txt"]))


def test_a_dataframes_column_by_name_label_or_number(build):
    table = pd.DataFrame({"title": ["خبر اول", "خبر اخر"], "body": ["ذهب الولد", None]})
    with pytest.raises(MorphembError, match=r"1 \(title\), 2 \(body\)"):
        build(table)
    for given, column in [(table, "body"), (table, 2), (table.set_axis([0, 1], axis=1), 1)]:
        assert list(build(given, column=column).sentences()) == [["ذهب", "الولد"], []]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.Series(["ذهب الولد", None]), "Item 1 .* missing"),
        (pd.Series([float("nan"), "ذهب الولد"]), "Item 0 .* missing"),
        ({"a": "ذهب الولد"}, "dict"),
        (Sentences({"a": "ذهب الولد"}), "dict"),
        (Sentences(pd.DataFrame({"a": TEXTS, "b": TEXTS})), "columns 'a', 'b'"),
        ("ذهب الولد".encode(), "bytes"),
    ],
    ids=range(6),
)
def test_what_has_no_obvious_meaning_names_the_cause(build, given, message):
    with pytest.raises(MorphembError, match=message):
        build(given)


def test_each_file_has_its_own_encoding(cli, cli_error, saved, tmp_path):
    old, new = saved("ذهب الولد".encode("cp1256"), "old/a.ar"), saved("الجو جميل", "new.ar")
    arguments = ["corpus", old, new, "-o", tmp_path / "out", "--no-lemmas", "--force"]
    assert f"--encoding {old}=windows-1256" in cli_error(*arguments)
    assert f"{new} is in UTF-8" in cli_error(*arguments, "--encoding", "windows-1256")
    for encodings in [[f"{old}=cp1256"], [f"{old.parent}=cp1256"], ["cp1256", f"{new}=utf-8"]]:
        cli(*arguments, *(f"--encoding={value}" for value in encodings))
        assert Corpus.load(tmp_path / "out").words == ["ذهب", "الولد", "الجو", "جميل"]


def test_a_folder_of_tables_and_text_and_of_its_own_output(cli, cli_error, saved, tmp_path):
    saved("id,text\n1,ذهب الولد\n", "data/a.csv")
    saved("نعم, شكرا\n", "data/b.txt")
    saved(gzip.compress('{"id": 2, "text": "الجو جميل"}'.encode()), "data/c.jsonl.gz")
    arguments = ["corpus", tmp_path / "data", "-o", tmp_path / "data" / "corpus", "--no-lemmas", "--force"]
    for column in ([], ["--column", "text"], ["--column", "2"]):
        assert cli(*arguments, *column).stderr.count("Reading the column 2 (text)") == (not column)
        sentences = Corpus.load(tmp_path / "data" / "corpus").sentences()
        assert list(map(" ".join, sentences)) == ["ذهب الولد", "نعم , شكرا", "الجو جميل"]
    assert "a.csv has no column 'body'" in cli_error(*arguments, "--column", "body")


def test_a_corpus_never_replaces_its_input(build):
    corpus = build(Sentences(TEXTS))
    with pytest.raises(MorphembError, match="also an input"):
        build_corpus([corpus, Sentences(TEXTS)], corpus.folder, force=True)


def test_the_first_words_and_their_spellings_need_no_list_of_all(build):
    corpus = build(Sentences(["إلى إلى إلى في في المستشفى"]))
    assert [corpus.first_words(count) for count in (0, 2, 9)] == [[], ["الي", "في"], ["الي", "في", "المستشفي"]]
    assert corpus.spellings_of(["في", "الي"]) == ["في", "إلى"]
    assert not any("all" in vars(vars(corpus)[name]) for name in ("words", "lemmas", "lemma_roots"))
    assert corpus.words == corpus.first_words(3) == copy.deepcopy(corpus).first_words(3)


def test_words_remember_how_they_are_written(build):
    corpus = build(Sentences(["إلى المستشفى، إِلَى الي", "في المستشـــفى"]))
    assert dict(zip(corpus.words, corpus.spellings, strict=True)) == {
        "الي": "إلى",
        "المستشفي": "المستشفى",
        "،": "،",
        "في": "في",
    }
    english = build(Sentences(["The keys of Paris, the city of the Paris"]), Pipeline(lang="en", lowercase=True))
    assert english.respellings == {"paris": "Paris"}


def test_merged_corpora_keep_the_commoner_spelling(build):
    first, second = build(Sentences(["إلى أحمد أحمد"])), build(Sentences(["الي الي احمد مستشفى"]))
    assert build([first, second]).respellings == {"احمد": "أحمد", "مستشفي": "مستشفى"}


def test_a_corpus_is_pickled_as_its_folder(build, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = build_corpus(sample / "train.ar", "corpus", lemmas=False)
    pickled = pickle.dumps(corpus)
    assert len(pickled) < 1000
    monkeypatch.chdir(sample)
    for other in (pickle.loads(pickled), copy.copy(corpus), copy.deepcopy(corpus)):
        assert list(other.sentences()) == list(corpus.sentences())
        assert (other.spellings, other.pipeline) == (corpus.spellings, corpus.pipeline)
    build_corpus(Sentences(TEXTS), tmp_path / "corpus", lemmas=False, force=True)
    with pytest.raises(MorphembError, match="replaced since it was pickled"):
        pickle.loads(pickled)


def test_a_corpus_checked_out_with_crlf_is_the_same(build):
    corpus = build(Sentences(["إلى المستشفى", "في البيت"]))
    for path in corpus.folder.glob("*.txt"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    again = Corpus.load(corpus.folder)
    assert (again.words, again.spellings, again.digest) == (corpus.words, corpus.spellings, corpus.digest)
