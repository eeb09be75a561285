"""What the default preset adds: composed source words, copying, averaging."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import nmt
from morphemb.languages.registry import get_language
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.data.copying import Copier
from nmt.data.vocabulary import RESERVED
from nmt.ops.mode import Mode

ARABIC = get_language("ar")
romanize = ARABIC.romanizer.romanize
QUICK = {"hidden": 48, "layers": 1, "source_dim": 32, "batch_size": 16, "lr": 0.01, "warmup": 10, "threads": 1}
QUICK |= {"dropout": 0.1, "embedding_dropout": 0.1, "word_dropout": 0, "epochs": 8, "select_by": "accuracy"}
NOUNS = {"كتاب": "book", "قلم": "pen", "بيت": "house", "باب": "door", "قمر": "moon", "جبل": "mountain"}
RARE_NOUNS = {"حصان": "horse", "صديق": "friend", "طعام": "food", "شارع": "street", "هاتف": "phone"}
OWNERS = {"ي": "my", "ك": "your", "ها": "her", "هم": "their", "نا": "our"}
HELD_OUT = {"كتابها": "her book", "قلمنا": "our pen", "جبلهم": "their mountain"}


@pytest.fixture(scope="module")
def translator(tmp_path_factory):
    """It has seen most owners with most nouns, and many numbers and names once each."""
    random = np.random.default_rng(0)
    forms = {noun + end: f"{owner} {thing}" for noun, thing in NOUNS.items() for end, owner in OWNERS.items()}
    forms = [pair for pair in forms.items() if pair[0] not in HELD_OUT]
    # Some forms are rare, as in real text. Otherwise every word without a row of its own would be a name or a number.
    pairs = (
        forms * 4
        + [(noun + end, f"{owner} {thing}") for noun, thing in RARE_NOUNS.items() for end, owner in OWNERS.items()] * 2
    )
    for number, letters in enumerate(random.choice(list("دزسفلم"), (150, 3)), 100):
        (source, target), name = forms[random.integers(len(forms))], "و".join(letters)
        pairs += [
            (f"{source} {number}", f"{number} {target}"),
            (f"مع {name} {source}", f"{target} with {romanize(name)}"),
        ]
    text, folder = tuple(zip(*pairs, strict=True)), tmp_path_factory.mktemp("recipe") / "model"
    return nmt.train(text, tuple(side[::10] for side in text), folder, lemmas=False, **QUICK)


def test_an_unseen_form_is_translated_from_its_relatives(translator):
    assert translator.translate(HELD_OUT.keys()) == list(HELD_OUT.values())


def test_new_numbers_and_names_are_carried_over(translator):
    lines = ["بيتي 7,654.3", "بيتي ٩٨٧", "مع موزومود بيتي"]
    assert translator.translate(lines) == ["7,654.3 my house", "987 my house", "my house with Mozomod"]


def test_no_unknown_mark_is_ever_printed(translator):
    lines = ["ظغ", "😀", "Zebra 12", "ء", "؟"]
    assert not any("<unk>" in line for line in translator.translate(lines, keep_unknown=True))


def test_alignment(translator):
    source, target, weights = translator.align("بيتي 987")
    assert (source, target[0]) == (["بيتي", "987"], "987")
    assert weights.shape == (len(target), 2)
    assert weights.sum(1) == pytest.approx(1, abs=1e-5)
    assert translator.align("").weights.size == 0


def source_units(translator, line):
    ((segment,),) = translator._segments([line], nmt.Search(whole_lines=True))
    return segment.units


def test_freezing_fixes_the_pretrained_vectors_and_not_the_learnt_rows(train_toy, embedded, toy_vectors, tmp_path):
    trained, frozen = (
        train_toy(tmp_path / str(freeze), preset="default", embeddings=toy_vectors, freeze=freeze, lemmas=False)
        for freeze in (False, True)
    )
    vector, (seen, without_vector) = toy_vectors["كتاب"], embedded(frozen, source_units(frozen, "كتاب جبل"))
    assert np.array_equal(embedded(trained, ["كتاب"])[0], seen)
    assert not np.allclose(seen, (vector - vector.mean()) / vector.std(), atol=1e-3)
    assert without_vector.any()
    assert np.array_equal(frozen.spec.vectors["كتاب"], vector)


def test_large_vectors_are_kept_shrunk(train_toy, toy_vectors, tmp_path):
    words = [*toy_vectors.words, *map(str, range(4000))]
    matrix = np.random.default_rng(0).normal(size=(len(words), 64)).astype(np.float32)
    vectors = Vectors(words, np.arange(len(words), 0, -1), matrix, pipeline=Pipeline(), model="word2vec", settings={})
    options = {"preset": "default", "lemmas": False, "source_dim": 64, "epochs": 1}
    translator = train_toy(tmp_path / "model", embeddings=vectors, vectors_mb=0.5, **options)
    assert sum(path.stat().st_size for path in (tmp_path / "model" / "vectors").iterdir()) <= 5e5 < matrix.nbytes
    assert np.corrcoef(translator.spec.vectors["مجلد"], vectors["مجلد"])[0, 1] > 0.99


def lemma_rows(translator, line):
    names = translator.spec.source.vocabulary.units
    rows = [row for row in translator.model.source.describe(source_units(translator, line))[2] if row >= RESERVED]
    return [names[row - RESERVED].removeprefix("lemma ") for row in rows if names[row - RESERVED].startswith("lemma ")]


@pytest.mark.parametrize("with_vectors", [False, True])
def test_the_default_translator_has_lemma_rows_chosen_by_the_typed_word(train_toy, toy_vectors, tmp_path, with_vectors):
    text = ["قلم", "أعلام", "الإعلام"] * 4, ["pen", "flags", "the media"] * 4
    given = {"embeddings": toy_vectors if with_vectors else None, "source_pipeline": Pipeline(scheme="D0")}
    train_toy(tmp_path / "model", text, preset="default", epochs=1, **given)
    model = nmt.Translator.load(tmp_path / "model")
    flag, media = model.spec.source.pipeline.analyze("أعلام الإعلام")
    assert flag.lemma != media.lemma
    assert lemma_rows(model, "أقلام وأعلامهم وإعلامهم") == ["قلم", flag.lemma, media.lemma]
    # A word of the training text keeps its lemma, however it is typed.
    assert lemma_rows(model, "إعلام") == [flag.lemma]


def test_a_word_has_its_lemma_in_context_among_those_that_it_was_trained_with(train_toy, tmp_path):
    verb, noun = "كتب الولد رسالة", "قرأ ثلاثة كتب جديدة"
    for name, lines in {"both": [verb, verb, noun], "verb": [verb, "كتاب"]}.items():
        train_toy(tmp_path / name, (lines * 4, ["a b"] * 4 * len(lines)), preset="default", epochs=1)
    both, only_verb = (nmt.Translator.load(tmp_path / name) for name in ("both", "verb"))
    assert (lemma_rows(both, verb)[0], lemma_rows(both, noun)[2]) == ("كتب", "كتاب")
    assert lemma_rows(only_verb, noun) == ["كتب"]


def test_a_language_without_an_analyser_has_no_lemma_rows(train_toy, tmp_path):
    model = train_toy(tmp_path / "model", preset="default", source_pipeline=Pipeline("ps"), epochs=1)
    assert lemma_rows(model, "كتاب") == []


def test_the_kept_weights_are_an_average(train_toy, tmp_path):
    for name, epochs in (("first", 1), ("second", 2)):
        train_toy(tmp_path / name, average=True, epochs=epochs)
    first, second = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("first", "second"))
    # So early in a run, the average just follows the weights.
    assert torch.equal(first["average.output.weight"], first["output.weight"])
    train_toy(tmp_path / "long", average=True, epochs=1, batch_size=1)
    long = load_file(tmp_path / "long" / "checkpoint.safetensors")
    assert torch.equal(
        load_file(tmp_path / "long" / "weights.safetensors")["output.weight"], long["average.output.weight"]
    )
    assert not torch.equal(long["average.output.weight"], long["output.weight"])
    assert not torch.equal(first["average.output.weight"], second["average.output.weight"])


@pytest.mark.parametrize(
    ("arabic", "latin", "same"),
    [
        ("ستوكهولم", "Stockholm", True),
        ("والمكسيك", "Mexico", True),
        ("لباريس", "Paris", True),
        ("كتاب", "Paris", False),
    ],
)
def test_names_are_matched_across_scripts(arabic, latin, same):
    assert ARABIC.romanizer.same_name(arabic, latin) == same


def test_a_rare_name_keeps_its_spelling():
    sources, targets = [["زرت", "ستوكهولم"], *[["زرت", "بيتا"]] * 9], [["saw", "Stockholm"], *[["saw", "it"]] * 9]
    copier = Copier.learn(sources, targets, ARABIC)
    assert copier.mark(sources[0], targets[0]) == ["saw", ""]
    assert copier.spellings == {"ستوكهولم": "Stockholm"}


def test_the_character_cnn_does_not_blow_up_under_adam(train_toy, embedded, toy_text, tmp_path):
    translator = train_toy(tmp_path / "model", toy_text(320), source_units="characters", epochs=1, lr=0.002)
    features = embedded(translator, ["كتاب", "قلم"])
    assert 0 < np.abs(features).max() < 1.5


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ({}, ["و+", "كتاب", "+هم"]),
        ({"source_pipeline": Pipeline("ar")}, ["و+", "كتاب", "+هم"]),
        ({"source_pipeline": Pipeline(scheme="D0")}, ["وكتابهم"]),
        ({"source_pipeline": Pipeline(pretokenized=True)}, ["وكتابهم"]),
        ({"lemmas": False}, ["وكتابهم"]),
    ],
)
def test_clitics_are_split_off_unless_a_scheme_is_asked_for(train_toy, tmp_path, options, tokens):
    train_toy(tmp_path / "model", preset="default", epochs=1, **options)
    translator = train_toy(tmp_path / "model", preset="default", epochs=2, resume=True, **options)
    assert translator.align("وكتابهم").source == tokens


@pytest.mark.parametrize("units", ["words", "characters", "composed"])
def test_an_embedding_scale_folds_into_the_tables_alone(random_model, random_sentences, batch_of, units):
    scaled, plain = random_model(embedding_scale=3.0, source_units=units), random_model(source_units=units)
    if units == "words":
        plain.source.table.weight.data *= 3
    plain.target.weight.data *= 3
    sources, targets = batch_of(plain, *random_sentences(4))
    torch.testing.assert_close(scaled(sources, targets, Mode()), plain(sources, targets, Mode()))
