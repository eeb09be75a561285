import json
import random
from unittest.mock import patch

import numpy as np
import pytest

import morphemb
from morphemb.bitext import matching, search


def f1(found, gold):
    return 2 * len(found & gold) / (len(found) + len(gold))


def test_pairs_are_found_among_sentences_with_no_partner(model, held_out):
    sources, targets = [ar for ar, _ in held_out[:190]], sorted(en for _, en in held_out[140:])
    found = morphemb.mine(model, sources, targets)
    assert f1({(pair.source, pair.target) for pair in found}, set(held_out[140:190])) > 0.75
    assert [pair.score for pair in found] == sorted((pair.score for pair in found), reverse=True)
    assert all((sources[pair.source_lines[0]], targets[pair.target_lines[0]]) == pair[1:3] for pair in found)
    assert len(morphemb.mine(model, sources, targets, threshold=0)) > 2 * len(found)


def test_pairs_are_found_when_one_text_has_much_longer_sentences(model, held_out):
    rng, others = random.Random(0), [ar for ar, _ in held_out[100:]]
    sources = [ar for ar, _ in held_out[:50]] + [" ".join(rng.sample(others, 10)) for _ in range(200)]
    with patch.object(matching, "length_gaps", wraps=matching.length_gaps) as gaps:
        found = morphemb.mine(model, sources, [en for _, en in held_out[:100]])
    assert f1({pair[1:3] for pair in found}, set(held_out[:50])) > 0.9
    arabic, english = (len("".join(side)) for side in zip(*held_out[:50], strict=True))
    assert gaps.call_args.args[1] == pytest.approx(arabic / english, rel=0.2)


def test_a_few_clear_pairs_are_kept_among_very_many_others():
    rng = np.random.default_rng(0)
    # As the logits lie for real pairs that are hidden in a large text.
    logits = np.append(rng.normal(5, 1, 100), rng.normal(-4.2, 1.4, 100_000))
    kept = matching._with_estimated_prior(logits) >= 0.5
    assert kept[:100].sum() > 95 and kept[100:].sum() < 5


def test_the_index_finds_what_exact_search_does(model, sample, monkeypatch):
    texts = sample / "train.ar", sample / "train.en"
    exact = {pair[1:3] for pair in morphemb.mine(model, *texts, threads=1)}
    monkeypatch.setattr(search, "_MOST_EXACT", 100)
    assert f1({pair[1:3] for pair in morphemb.mine(model, *texts, threads=1)}, exact) > 0.95


def test_lines_come_out_as_they_went_in_and_copies_once(model, held_out, write, cli, tmp_path):
    odd = ' قَرَأَ\tالطبيبُ  "الكتاب" الجديد\u200f. ', "=The doctor read the new book.\xa0"
    sources = ["", odd[0], odd[0], "The doctor read the new book.", "***", *(ar for ar, _ in held_out[:20])]
    files = write("a.ar", sources, "\r\n"), write("a.en", [*(en for _, en in held_out[:20]), odd[1]])
    pairs = json.loads(cli("mine", model, *files, "--json").stdout)["pairs"]
    assert [(pair["source"], pair["source_lines"]) for pair in pairs if pair["target"] == odd[1]] == [(odd[0], [1])]
    cli("mine", model, *files, "-o", tmp_path / "out.ar", "-o", tmp_path / "out.en")
    cli("mine", model, *files, "-o", tmp_path / "out.tsv")
    sides = morphemb.read_parallel(tmp_path / "out.ar", tmp_path / "out.en")
    assert list(zip(*sides, strict=True)) == [(pair["source"], pair["target"]) for pair in pairs]
    assert morphemb.read_parallel(tmp_path / "out.tsv", languages=("ar", "en")).source == [s.strip() for s in sides[0]]


def test_one_sentence_a_side_and_none(model, held_out):
    assert len(morphemb.mine(model, [held_out[0][0]], [held_out[0][1]])) == 1
    assert len(morphemb.mine(model, [held_out[0][0]], [held_out[0][1]], in_order=True)) == 1
    assert morphemb.mine(model, ["قرأ الطبيب الكتاب الجديد."], ["We will travel by train tomorrow."]) == []
    assert morphemb.mine(model, [""], ["A book."]) == []
    with pytest.raises(morphemb.MorphembError, match="no sentences in the target"):
        morphemb.mine(model, ["كتاب"], [])


@pytest.mark.parametrize("seed", range(3))
def test_a_document_is_aligned_in_order(seed, model, held_out):
    rng, sides, gold = random.Random(seed), ([], []), set()
    remaining = iter(rng.sample(held_out, len(held_out)))
    for bead in rng.choices([(1, 1), (1, 2), (2, 1), (1, 0), (0, 1), (0, 50)], [30, 4, 4, 1, 1, 0.3], k=80):
        pairs, numbers = [next(remaining) for _ in range(max(bead))], []
        for side, count in enumerate(bead):
            lines = [pair[side] for pair in pairs] if count > 1 else [" ".join(pair[side] for pair in pairs)] * count
            numbers.append(tuple(range(len(sides[side]), len(sides[side]) + count)))
            sides[side].extend(lines)
        gold |= {tuple(numbers)} if all(bead) else set()
    found = morphemb.mine(model, *sides, in_order=True)
    assert f1({pair[3:] for pair in found}, gold) > 0.9
    for side in (0, 1):
        assert (np.diff(np.concatenate([pair[3 + side] for pair in found])) > 0).all()
        assert all(pair[1 + side] == " ".join(sides[side][n] for n in pair[3 + side]) for pair in found)


def test_sentence_vectors_find_translations_whatever_the_punctuation(model, held_out):
    vectors, sides = morphemb.load(model), [[*side, ""] for side in zip(*held_out, strict=True)]
    source, target = vectors.sentence_vectors(sides[0]), vectors.sentence_vectors(sides[1], reverse=True)
    assert ((source @ target.T).argmax(axis=1) == np.arange(len(source))).mean() > 0.8 and not source[-1].any()
    marked = vectors.sentence_vectors([f"« {line} »!" for line in sides[0]])
    np.testing.assert_allclose(marked, source, atol=1e-5)
