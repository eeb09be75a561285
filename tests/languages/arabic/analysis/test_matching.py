import random

import numpy as np
import pytest
from oracles.camel import load_analyzer

from morphemb.languages.arabic.analysis.costs import OmissionCosts
from morphemb.languages.arabic.analysis.matching import Pairs, matches
from morphemb.languages.arabic.database import corrections, priors
from morphemb.languages.arabic.database.calima import read_database
from morphemb.languages.arabic.database.compiled import compile_database
from morphemb.languages.arabic.database.encoding import encode_words, joined_hashes
from morphemb.languages.arabic.database.hash_index import HashIndex
from morphemb.languages.arabic.script import bare


@pytest.fixture(scope="module")
def as_read(almor):
    return read_database(almor)


@pytest.fixture(scope="module")
def uncorrected(as_read):
    return compile_database(as_read, has_frequencies=True)


def found(compiled, words, wanted):
    analyses = matches(compiled, encode_words(words), np.arange(len(words)), OmissionCosts(), wanted)
    return zip(analyses.words, analyses.prefixes, analyses.stems, analyses.suffixes, analyses.scores, strict=True)


def test_analyses_are_those_of_camel_tools(almor, uncorrected, sample_words, tmp_path):
    oracle, words = load_analyzer(almor, tmp_path), random.Random(1).sample(sample_words, 600)
    ours = [set() for _ in words]
    for word, prefix, stem, suffix, _ in found(uncorrected, words, Pairs.ALL):
        d3 = (
            uncorrected.prefixes.segments[prefix]
            + uncorrected.stems.segments[stem]
            + uncorrected.suffixes.segments[suffix]
        )
        ours[word].add((uncorrected.vocalized_lemmas[uncorrected.lemma_ids[stem]], d3))
    theirs = [{(a["lex"].replace("ٱ", "ا"), bare(a["d3tok"])) for a in oracle.analyze(word)} for word in words]
    assert ours == theirs
    assert sum(map(bool, ours)) > 500


def test_the_shortcut_for_unvocalised_words_keeps_every_lemma(uncorrected, sample_words):
    def pairs(wanted):
        return {(word, stem) for word, _, stem, _, _ in found(uncorrected, sample_words, wanted)}

    assert pairs(Pairs.BEST) == pairs(Pairs.ALL)


def test_every_common_kind_has_a_score_in_every_row():
    rows = [value for value in vars(priors).values() if isinstance(value, tuple) and isinstance(value[0], float)]
    assert {len(row) for row in rows} == {priors.StemKind.INTRANSITIVE_VERB + 1}


def test_hashes_of_substrings_and_of_joined_strings_agree():
    typed, word = encode_words(["وَالْكِتَابُ"]), np.array([0])
    article, noun, both = encode_words(["ال", "كتاب", "الكتاب"]).whole_hashes()[:, None]
    assert typed.hashes(word, 3, 7) == noun
    assert typed.hashes(word, 1, 7) == joined_hashes(article, 2, noun) == both


@pytest.mark.parametrize("size", [0, 1, 5000])
def test_hash_index_agrees_with_a_dict(size):
    generator = np.random.default_rng(size)
    keys = np.unique(generator.integers(0, 2**64 - 1, size, np.uint64) >> generator.integers(0, 9, size, np.uint64))
    queries = np.concatenate([keys, keys + 1, np.array([0, 2**63], np.uint64)])
    positions = {key: index for index, key in enumerate(keys.tolist())}
    assert HashIndex(keys).find(queries).tolist() == [positions.get(query, -1) for query in queries.tolist()]


def test_every_correction_names_a_lemma_of_the_default_database(as_read):
    known = {name for stem in as_read.stems for name in corrections._names(stem)}
    listed = [
        name for part in ("frequencies", "spoken frequencies", "parts of speech") for name in corrections._by_name(part)
    ]
    listed += [item[0] for part in ("lemmas", "spoken lemmas", "pairs") for item in corrections._listed(part)]
    assert set(listed) - known == set()
