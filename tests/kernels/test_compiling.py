import shutil
import subprocess
import sys
from pathlib import Path

import morphemb

WIDEN = """
import logging, numpy
logging.basicConfig(level="INFO")
from morphemb.kernels.halves import widen
print(widen(numpy.full((1, 16), 2, numpy.float16))[0, 0])
"""


def test_a_change_in_another_file_recompiles_a_kernel_and_says_so(tmp_path, monkeypatch):
    copy = shutil.copytree(Path(morphemb.__file__).parent, tmp_path / "morphemb", ignore=lambda *_: ["__pycache__"])
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run():
        result = subprocess.run([sys.executable, "-c", WIDEN], cwd=tmp_path, capture_output=True, text=True, check=True)
        return float(result.stdout), "Compiling" in result.stderr

    assert [run(), run()] == [(2, True), (2, False)]
    simd = copy / "kernels" / "simd.py"
    simd.write_text(simd.read_text().replace("store(emit.vector(None), target", "store(emit.splat(FLOAT(1)), target"))
    assert run() == (3, True)
