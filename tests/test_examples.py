import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
EXPECTED = {
    "a_3_1_morph_model": r"وبمفاتيحهم: lemma \S+; word part 0\.00, lemma part [1-9]",
    "a_4_data": r"full: 3,400 sentences",
    "a_5_1_word_similarity": r"morph, lemma +0\.[1-9]",
    "a_5_2_translation": r"All sentences: BLEU \d+\.\d random, [1-9]\d*\.\d morph",
    "b_3_2_segmentation": r"D3 .* w\+ s\+ yktb \+hA Al\+ TlAb",
    "c_unaligned_to_translator": r"Mined [1-9]\d\d pairs.*(?s:.*)BLEU \d",
    "b_4_bilbowa": r"طبيب: doctor",
    "b_5_word_translation": r"64 dimensions.*D3 : [1-9]\d\.\d",
}


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run_example(name, *args):
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *map(str, args)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run_example


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("[abc]_*.py")))
def test_an_example_runs_on_the_sample(name, run):
    assert re.search(EXPECTED[name], run(name))


def test_an_example_takes_other_data(run, sample, tmp_path):
    shutil.copyfile(sample / "dev.ar", tmp_path / "mine.txt")
    assert re.search(r"full: 150 sentences.* 0\.0% of types", run("a_4_data", "mine.txt", "--test", "mine.txt"))
