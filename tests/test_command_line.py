import subprocess
import sys
from importlib import import_module
from pathlib import Path

import morphemb
from morphemb.runtime.ownership import users_files

RELEASED_NAMES = """
BilingualExperiment BilingualVectors Checkpoints Corpus MorphembError Pipeline Sentences SimilarityExperiment Token
TranslationExperiment UnknownWordError Vectors build_corpus compare_similarity describe_corpus evaluate_lemmas
evaluate_lexicon evaluate_similarity from_buckwalter import_vectors join_clitics load preprocess preprocess_parallel
read_pairs read_parallel to_buckwalter train train_bilbowa
"""


def test_every_command_has_an_example(commands, cli):
    for path in commands:
        assert f"morphemb {' '.join(path)}" in cli(*path, "--help").stdout.partition("Example")[2], path


def modules_loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_help_and_queries_load_nothing_heavy(sample, tmp_path):
    assert "numpy" not in modules_loaded_by("from morphemb.cli import main; main(['--help'])")
    morphemb.train("morph", sample / "train.ar", dim=8).save(tmp_path / "m")
    loaded = modules_loaded_by(f"import morphemb; morphemb.load({str(tmp_path / 'm')!r}).most_similar('وبمفاتيحهم')")
    assert "numpy" in loaded
    assert not {"numba", "torch", "camel_tools"} & loaded


def test_every_public_name_resolves():
    assert all(callable(getattr(morphemb, name)) for name in {*morphemb.__all__, *RELEASED_NAMES.split()})
    assert import_module("morphemb.text.buckwalter").to_buckwalter is morphemb.to_buckwalter


def test_demo_runs_every_step(tmp_path, cli, cli_error):
    result = cli("demo", "-o", tmp_path / "demo")
    output = result.stdout
    assert "Epoch" not in result.output
    assert all(text in output for text in ("+هم", "Spearman", "المفاتيح\tkey", "P@1", "chrF"))
    assert morphemb.load(tmp_path / "demo" / "vectors").model == "hybrid"
    assert "Table 1" in Path(output.splitlines()[-1].partition(": ")[2]).read_text(encoding="utf-8")
    assert list(users_files(tmp_path / "demo")) == []
    with (tmp_path / "demo" / "train.ar").open("a", encoding="utf-8") as text:
        text.write("سطر من عندي\n")
    assert "train.ar has been edited" in cli_error("demo", "-o", tmp_path / "demo", "--force")
    (tmp_path / "demo" / "train.ar").unlink()
    morphemb.train("word2vec", tmp_path / "demo" / "dev.ar", dim=8, epochs=1).save(tmp_path / "demo" / "vectors", True)
    assert "made again" in cli_error("demo", "-o", tmp_path / "demo", "--force")


def test_a_copy_of_the_sample_belongs_to_the_user(tmp_path, sample, cli, cli_error):
    cli("demo", "--sample-only", "-o", tmp_path / "own")
    assert (tmp_path / "own" / "train.ar").read_bytes() == (sample / "train.ar").read_bytes()
    assert "not empty" in cli_error("demo", "--sample-only", "-o", tmp_path / "own", "--force")
    assert "never replaced" in cli_error("demo", "-o", tmp_path / "own", "--force")
