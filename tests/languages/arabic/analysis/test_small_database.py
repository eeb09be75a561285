"""Lemmas and clitics from a small model-written database, so these tests need no download and never skip."""

import json

import pytest

from morphemb.text.pipeline import Pipeline

_PROCLITICS = {"": "", "وَ": "prc2:wa_conj"}
_PARTICLES = {"": ("P0", ""), "بِ": ("PB", "prc1:bi_prep"), "ال": ("PAl", "prc0:Al_det")}
_PARTICLES["بِ+ال"] = ("PAl", "prc1:bi_prep prc0:Al_det")
SUFFIXES = ["\tS0\t", "هم\tSh\tdiac:هُم enc0:3mp_poss d3tok:_+هم", "ه\tSp\tdiac:ة form_gen:f d3tok:ة"]
SUFFIXES += ["تهم\tSph\tdiac:تهُم form_gen:f enc0:3mp_poss d3tok:ة_+هم", "وا\tSv\tdiac:وا per:3 form_num:p d3tok:وا"]
# The key, category, spelling, lemma, root, part of speech and frequency.
STEMS = """مفاتيح N مَفاتِيح مِفْتاح ف.ت.ح noun -4
اعلام N أَعْلام عَلَم ع.ل.م noun -4
اعلام N إِعْلام إِعْلام ع.ل.م noun -3
كتب N كُتُب كِتاب ك.ت.ب noun -3
كتب V كَتَب كَتَب ك.ت.ب verb -4
مكتب F مَكْتَب مَكْتَبَة ك.ت.ب noun -4"""


def _database(frequencies):
    prefixes = []
    for conjunction, feature in _PROCLITICS.items():
        for particle, (category, features) in _PARTICLES.items():
            parts = [part for part in (conjunction, *particle.split("+")) if part]
            key, d3 = "".join(parts).replace("َ", "").replace("ِ", ""), "".join(f"{part}+_" for part in parts)
            prefixes.append(f"{key}\t{category}\tdiac:{''.join(parts)} {feature} {features} d3tok:{d3}")
    stems = [
        f"{key}\t{category}\tdiac:{diac} d3tok:{diac} lex:{lex}_1 root:{root} pos:{pos}"
        + f" pos_lex_logprob:{frequency}" * frequencies
        for key, category, diac, lex, root, pos, frequency in map(str.split, STEMS.splitlines())
    ]
    sections = {
        "PREFIXES": prefixes,
        "SUFFIXES": SUFFIXES,
        "STEMS": stems,
        "TABLE AB": ["P0 V", *(f"{prefix} {stem}" for prefix in ("P0", "PB", "PAl") for stem in "NF")],
        "TABLE BC": ["N S0", "N Sh", "F Sp", "F Sph", "V S0", "V Sv"],
        "TABLE AC": [
            "PAl S0",
            "PAl Sp",
            "P0 Sv",
            *(f"{p} {s}" for p in ("P0", "PB") for s in ("S0", "Sh", "Sp", "Sph")),
        ],
    }
    return "".join(f"###{name}###\n" + "\n".join(rows) + "\n" for name, rows in sections.items())


@pytest.fixture
def database(tmp_path, cache):
    (tmp_path / "small.db").write_text(_database(frequencies=True), encoding="utf-8")
    return tmp_path / "small.db"


@pytest.mark.parametrize(
    ("word", "lemma", "d3"),
    [
        ("وبالمفاتيح", "مفتاح", "و+ ب+ ال+ مفاتيح"),
        ("بمكتبتهم", "مكتبة", "ب+ مكتبة +هم"),
        ("وأعلامهم", "علم", "و+ أعلام +هم"),
        ("وإعلامهم", "إعلام", "و+ إعلام +هم"),
        ("الاعلام", "إعلام", "ال+ اعلام"),
        ("كتب", "كتاب", "كتب"),
        ("كَتَبَ", "كتب", "كتب"),
        ("وكتبوا", "كتب", "و+ كتبوا"),
        ("Paris", "Paris", "Paris"),
    ],
)
def test_lemmas_and_clitics(database, word, lemma, d3):
    assert Pipeline(analyzer=database).analyze(word)[0].lemma == lemma
    segmenting = Pipeline(analyzer=database, scheme="D3", normalize="diacritics")
    assert segmenting.tokens(word) == d3.split()
    assert segmenting.detokenize(d3.split()) == Pipeline(normalize="diacritics").tokens(word)[0]


def test_a_query_keeps_its_hamza_until_it_is_analysed(database):
    assert Pipeline(analyzer=database).analyze("وأعلامهم")[0][:4] == ("واعلامهم", "علم", "ع.ل.م", True)


@pytest.mark.parametrize(("common", "lemma"), [("كتبوا", "كتب"), ("الكتب", "كتاب")])
def test_a_database_without_frequencies_takes_them_from_the_text(tmp_path, cache, common, lemma):
    """Only the verb takes وا and only the noun the article, which settles the bare form."""
    (tmp_path / "small.db").write_text(_database(frequencies=False), encoding="utf-8")
    learnt = Pipeline(analyzer=tmp_path / "small.db").learn([f"{common} " * 50, "كتب"])
    loaded = Pipeline.load(tmp_path, json.loads(json.dumps(learnt.save(tmp_path))))
    assert learnt.analyze("كتب")[0].lemma == loaded.analyze("كتب")[0].lemma == lemma


def test_a_database_with_frequencies_keeps_them(database):
    assert Pipeline(analyzer=database).learn(["كتبوا " * 50]).analyze("كتب")[0].lemma == "كتاب"
