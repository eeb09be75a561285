import bz2
import gzip
import json
import lzma
import random
import sqlite3
from collections import Counter

import pytest
from gensim.models import Word2Vec

from morphemb.corpus.build import open_corpus
from morphemb.corpus.corpus import Corpus
from morphemb.corpus.statistics import describe_corpus
from morphemb.embeddings.training.monolingual import train
from morphemb.io.lines import MAX_TOKEN_BYTES
from morphemb.io.sources import Sentences
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline, Token

AS_IS = Pipeline(pretokenized=True)
ENGLISH = Pipeline(lang="en")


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

    monkeypatch.setattr(Pipeline, "needs_context", True)
    monkeypatch.setattr(Pipeline, "analyze_lines", lemma_is_the_next_word)
    corpus = build(saved("a b a c " * 400 + "\n"), threads=2)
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
    assert list(build(Sentences(row[0] for row in rows), threads=4).sentences()) == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("sources", "message"),
    [(["the keys", "are here"], "morphemb.Sentences"), ([["a", 1]], "Sentence 1"), ([], "No text"), (5, "not int")],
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
        build([build(Sentences(["a"])), build(Sentences(["a"]), ENGLISH)])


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
    with open_corpus(saved("a b"), None, lemmas=False) as corpus:
        assert corpus.words == ["a", "b"]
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
