import subprocess
import sys
from pathlib import Path

import morphemb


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
    assert all(callable(getattr(morphemb, name)) for name in morphemb.__all__)


def test_demo_runs_every_step(tmp_path, cli):
    output = cli("demo", "-o", tmp_path / "demo").stdout
    assert all(text in output for text in ("+هم", "Spearman", "المفاتيح\tkey", "P@1", "chrF"))
    assert morphemb.load(tmp_path / "demo" / "vectors").model == "hybrid"
    assert "Table 1" in Path(output.splitlines()[-1].partition(": ")[2]).read_text(encoding="utf-8")
