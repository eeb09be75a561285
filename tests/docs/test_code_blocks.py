"""Every sh and python block of the manual runs, in the page's order, in a folder that holds the sample's files.

To run one page and read its output: pytest tests/docs/test_code_blocks.py -s -k tutorial
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *ROOT.glob("e*/README.md")])

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the blocks are run with bash and fork")


@pytest.fixture(scope="module")
def run_page(sample):
    # Not under pytest's folder, whose name may be too long for a socket's.
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/socket"
        client = [sys.executable, "-IS", str(HERE / "client.py"), address]
        for name, line in {"morphemb": [*client, "morphemb"], "python": [sys.executable]}.items():
            Path(folder, name).write_text(f'#!/bin/sh\nexec {shlex.join(line)} "$@"\n')
            Path(folder, name).chmod(0o755)
        environment = {**os.environ, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "PYTHONUTF8": "1"}

        def run(page, work):
            shutil.copytree(sample, work, dirs_exist_ok=True, ignore=shutil.ignore_patterns("README.md"))
            line = [*client, "page", page]
            return subprocess.run(line, cwd=work, env=environment, stdin=subprocess.DEVNULL, timeout=900).returncode

        line = [sys.executable, HERE / "fork_server.py", address]
        with subprocess.Popen(line, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdout.readline() == b"ready\n"
            yield run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_page_runs(page, run_page, tmp_path):
    assert run_page(page, tmp_path) == 0


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("```sh\nmkdir a; cd a\n```\n```python\nx = 1\n```\n```python\nopen('../dev.ar').read(x)\n```", True),
        ("```sh\nmorphemb info missing | cat\necho on\n```", False),
        ("- In a list:\n\n    ```python\n    1 / 0\n    ```", False),
        ("<!-- not run: it fails -->\n```sh\nfalse\n```", True),
        ("```\nfalse\n```", False),
    ],
)
def test_a_page_fails_when_a_block_does(text, passes, run_page, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(text)
    assert (run_page(page, tmp_path) == 0) == passes
