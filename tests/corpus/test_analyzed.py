import lzma
from collections import Counter

import pytest

from morphemb.corpus.statistics import describe_corpus
from morphemb.embeddings.training.monolingual import train
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline

SENTENCES = [[("كَتَبَ", "katab"), ("كتب", "kitAb"), ("أحمد", "")], [("كتب", "kitAb"), ("كتاب", "kitAb")]]


def conllu(sentences):
    rows = (
        [f"{n}\t{w}\t{lemma or '_'}\tX\t_\t_\t0\tdep\t_\t_\n" for n, (w, lemma) in enumerate(s, 1)] for s in sentences
    )
    return "\n".join(map("".join, rows))


def mada(sentences):
    def entry(word, lemma):
        return (
            f";;WORD {word}\n" + (f"*0.9 diac:x lex:{lemma} pos:X" if lemma else ";;NO-ANALYSIS") + "\n--------------\n"
        )

    return "".join(";;; SENTENCE x\n" + "".join(entry(*pair) for pair in s) + "SENTENCE BREAK\n" for s in sentences)


def word_lemma(sentences):
    return "\n".join(" ".join(":".join(filter(None, pair)) for pair in sentence) for sentence in sentences)


@pytest.mark.parametrize(("write", "name"), [(conllu, "auto"), (mada, "auto"), (word_lemma, "word-lemma")])
def test_a_word_keeps_each_of_its_lemmas_with_its_count(build, saved, write, name):
    corpus = build(saved(write(SENTENCES)), input_format=name)
    entries = zip(corpus.entry_words, corpus.entry_lemmas, corpus.entry_counts, strict=True)
    assert [(corpus.words[word], corpus.lemmas[lemma], count) for word, lemma, count in entries] == [
        ("كتب", "kitAb", 2),
        ("كتب", "katab", 1),
        ("احمد", "احمد", 1),
        ("كتاب", "kitAb", 1),
    ]
    assert corpus.tokens.tolist() == [1, 0, 2, 0, 3]
    assert corpus.pipeline.has_lemmas
    assert describe_corpus(corpus)["analyzed_tokens_percent"] == 80


def test_mada_in_buckwalter_leaves_latin_words_alone(build, saved):
    corpus = build(saved(mada([[("ktAb", "kitAb_1"), ("@@LAT@@CNN", "")]])), from_buckwalter=True)
    assert (corpus.words, corpus.lemmas) == (["كتاب", "CNN"], ["kitAb_1", "CNN"])


def test_a_space_inside_a_form_and_a_root(build, saved):
    corpus = build(saved("1\t100 000\t100 000\tNUM\t_\t_\t0\troot\t_\tRoot=n u m\n"))
    assert (corpus.words, corpus.lemmas, corpus.lemma_roots) == (["100_000"], ["100_000"], ["n_u_m"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tag": "lema", "lemmas": None}, "value for 'lema'"),
        ({"tag": "11"}, "columns 1 to 10"),
        ({"pipeline": Pipeline(scheme="D3")}, "--scheme"),
        ({"input_format": "mada"}, "line 1: not a line of MADAMIRA"),
        ({"input_format": "text", "tag": "pos"}, "--tag chooses a column"),
    ],
)
def test_options_that_do_not_fit(build, saved, options, message):
    with pytest.raises(MorphembError, match=message):
        build(saved(conllu(SENTENCES)), **options)


def test_raw_and_analysed_text_do_not_mix(build, saved):
    with pytest.raises(MorphembError, match="cannot be mixed"):
        build([saved(conllu(SENTENCES), "a"), saved("raw text", "b")])


def test_a_real_treebank(build, shared_data):
    path = shared_data / "gold" / "cs_pud-ud-test.conllu.xz"
    rows = [line.split("\t") for line in lzma.decompress(path.read_bytes()).decode().split("\n")]
    corpus = build(path, Pipeline(lang="cs"), tag="upos")
    assert len(corpus) == 1000
    assert dict(zip(corpus.lemmas, corpus.lemma_counts, strict=True)) == Counter(r[3] for r in rows if r[0].isdigit())


def test_morph_gives_a_word_with_two_lemmas_their_count_weighted_average(saved):
    vectors = train("morph", saved(conllu(SENTENCES * 20)), dim=8, min_count=1, sample=0, epochs=2, threads=1)
    katab, kitab = (vectors.lemmas.matrix[vectors.lemmas.lemmas.index(lemma)] for lemma in ("katab", "kitAb"))
    assert vectors["كتب"][-len(katab) :] == pytest.approx((katab + 2 * kitab) / 3, abs=1e-6)
    assert vectors["كتاب"][-len(katab) :] == pytest.approx(kitab, abs=1e-6)
