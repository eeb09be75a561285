import json
from pathlib import Path

import pytest

import morphemb
from morphemb import MorphembError, Pipeline
from morphemb.languages.registry import get_language
from morphemb.vectors.sounds import sound_signatures

STORED = Path(__file__).parents[1] / "stored" / "v1"
ARABIC, ENGLISH = "قَرَأَ الطبيبُ  كتابه الجديد.", "The doctor read his new book."


def test_links_cross_and_one_word_takes_several(model):
    (pair,) = morphemb.align(model, [ARABIC], [ENGLISH])
    assert {("قَرَأَ", "read"), ("الطبيبُ", "doctor"), ("كتابه", "book"), ("الجديد", "new"), (".", ".")} <= set(pair.words)
    assert len({j for i, j in pair.links if i in (1, 2)}) > 2
    assert (pair.source, pair.target) == (ARABIC, ENGLISH)
    assert [ARABIC[start:end] for start, end in pair.source_spans] == ["قَرَأَ", "الطبيبُ", "كتابه", "الجديد", "."]


def test_given_tokens_are_not_linked_by_their_punctuation(model):
    (pair,) = morphemb.align(model, [ARABIC], [ENGLISH], pretokenized=True)
    assert {(2, 5), (3, 4)} <= set(pair.links) and (3, 5) not in pair.links
    assert ("كتابه", "book.") in pair.words


def test_unseen_names_and_numbers_are_matched(model):
    (pair,) = morphemb.align(
        model, ["زار ماركوس وبرنارد ١٩ مدينة و 47 قرية"], ["Bernard and Marcus visited 47 villages and 19 cities"]
    )
    assert {("ماركوس", "Marcus"), ("وبرنارد", "Bernard"), ("47", "47"), ("١٩", "19")} <= set(pair.words)
    signatures, is_number = sound_signatures(["1,959", "١٩٥٩", "1958", "-", "oui"], get_language("en"))
    assert signatures[0] == signatures[1] != signatures[2] and is_number.tolist() == [True] * 3 + [False] * 2


def test_the_command_gives_a_line_for_each_pair_in_every_form(model, held_out, write, cli):
    pairs = [("", "Nothing here."), *held_out[:30], ("؟", "")]
    files = [write(name, [pair[side] for pair in pairs]) for side, name in enumerate(("a.ar", "a.en"))]
    expected = list(morphemb.align(model, pairs))
    assert cli("align", model, *files).stdout.split("\n")[:-1] == list(map(str, expected))
    assert not expected[0].links and all(pair.links for pair in expected[1:-1])
    table = write("a.jsonl", [json.dumps({"en": en, "ar": ar}) for ar, en in pairs])
    assert cli("align", model, table, "--threads", 2).stdout == cli("align", model, *files).stdout
    (a, b), (c, d) = expected[1].offsets[0]
    assert cli("align", model, *files, "--offsets").stdout.split()[0] == f"{a}:{b}-{c}:{d}"
    record = json.loads(cli("align", model, *files, "--json").stdout)["pairs"]
    assert [list(map(tuple, pair["links"])) for pair in record] == [pair.links for pair in expected]


def test_a_very_long_pair_is_aligned_in_pieces(model, held_out):
    (pair,) = morphemb.align(model, *([" ".join(side)] for side in zip(*held_out[:150], strict=True)))
    apart = {words for own in morphemb.align(model, held_out[:150]) for words in own.words}
    assert len(pair.source_spans) > 720 and len(apart & set(pair.words)) > 0.8 * len(apart)


def test_split_clitics_have_their_own_offsets(sample):
    model = morphemb.train_bilbowa(sample / "dev.ar", sample / "dev.en", source_pipeline=Pipeline(scheme="ATB"), dim=16)
    (pair,) = morphemb.align(model, ["وكتابها جديد"], ["and her book is new"])
    assert [pair.source[start:end] for start, end in pair.source_spans] == ["و", "كتاب", "ها", "جديد"]


@pytest.mark.parametrize("command", ["align", "filter", "mine", "lexicon"])
def test_wrong_text_is_refused_with_the_cause(command, model, sample, write, cli_error):
    def refusal(*files):
        return cli_error(command, model, *["--parallel"] * (command == "lexicon"), *files)

    arabic, english = sample / "dev.ar", sample / "dev.en"
    assert "swapped" in refusal(english, arabic)
    assert "The model is ar to en" in refusal(write("ru", ["Врач читает новую книгу."] * 150), english)
    german = "Der Arzt liest heute seinem kleinen Bruder ein neues Buch vor, weil draußen niemand spielen möchte."
    assert "not in the language en" in refusal(arabic, write("de", [german] * 150))
    if command != "mine":
        assert "150 lines but" in refusal(arabic, sample / "test.en")
    with pytest.raises(MorphembError, match="BilingualVectors"):
        morphemb.mine(morphemb.load(model).source, arabic, english)


@pytest.mark.parametrize("folder", ["bilingual", "defaults/bilingual"])
def test_models_of_the_first_release_work(folder):
    model, files = STORED / folder, (STORED / "defaults" / "train.ar", STORED / "defaults" / "train.en")
    count = len(morphemb.read_parallel(*files).source)
    assert sum(bool(pair.links) for pair in morphemb.align(model, *files)) > 0.8 * count
    assert sum(morphemb.filter_pairs(model, *files).counts.values()) == count
    assert morphemb.mine(model, *files, threshold=0) and morphemb.build_glossary(model, *files, min_count=1)
    with pytest.raises(MorphembError, match="no counts of links"):
        morphemb.load(model).translate("كتاب", retrieval="aligned")
