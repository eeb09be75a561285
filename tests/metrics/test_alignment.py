import json

import pytest

from morphemb import MorphembError, evaluate_alignment


def test_the_error_rate_follows_och_and_ney(tmp_path, cli):
    (tmp_path / "gold").write_text("0-0 1-1 2?2 2p3\n\n0-1 1-0\n")
    (tmp_path / "links").write_text("0-0 2-2 3-3\r\n0-0\r\n0-1\r\n\r\n")
    record = json.loads(cli("eval", "alignment", tmp_path / "gold", tmp_path / "links", "--json").stdout)
    # Of 5 links, 2 are sure and 3 possible; the gold has 4 sure ones.
    assert [record[name] for name in ("aer", "precision", "recall")] == pytest.approx([100 * (1 - 5 / 9), 60, 50])
    in_memory = evaluate_alignment(tmp_path / "gold", [[(0, 0), (2, 2), (3, 3)], "0-0", [(0, 1)]])
    assert in_memory.record() == record


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4, 5), (3, 0, 2, 1, 5, 4)])
@pytest.mark.parametrize("separator", ["\t", ";"])
def test_only_annotated_tokens_count(order, separator, tmp_path):
    rows = [
        ["id", "ar", "en", "gold", "ar_annotated", "en_annotated"],
        ["n1", "في البيت", "in the house", "1-2", "1", "2"],
        ["n2", "كتاب جديد", "a new book", "0-2 1-1", "0 1", "1 2"],
    ]
    (tmp_path / "gold.tsv").write_text("".join(separator.join(row[c] for c in order) + "\n" for row in rows), "utf-8")
    score = evaluate_alignment(tmp_path / "gold.tsv", ["0-0 1-1 1-2", "0-0 0-1 1-1"])
    assert (score.links, score.precision, score.recall) == (3, pytest.approx(200 / 3), pytest.approx(200 / 3))


def test_links_that_cannot_be_compared_are_refused():
    gold = ["1-2 3-5 6-8"] * 20
    for links, cause in [
        (gold[1:], "20 pairs"),
        (["0-1 2-4 5-7"] * 20, "one-based"),
        (["2-1 5-3 8-6"] * 20, "swapped"),
        (["1-2 x"] * 20, "'x' is not a link"),
    ]:
        with pytest.raises(MorphembError, match=cause):
            evaluate_alignment(gold, links)
    assert evaluate_alignment(gold, ["0-1 2-4 5-7"] * 20, one_based=True).aer == 0
