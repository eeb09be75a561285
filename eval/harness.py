"""What every benchmark shares: its arguments, timing a child process, and results that survive a restart."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from morphemb.runtime.storage import staged_file
from morphemb.runtime.threads import thread_count

HERE = Path(__file__).parent
MORPHEMB = [sys.executable, "-m", "morphemb"]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that eval/README.md describes")
    parser.add_argument("--work", type=Path, default=HERE / "work", help="scratch folder")
    parser.add_argument("--resume", action="store_true", help="keep the cells that are already in the results")
    return parser


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    stdout: str


def run(command: Sequence[object], env: dict[str, str] | None = None) -> Run:
    """Time a command. Peak memory is the largest sampled sum over it and its children."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = psutil.Popen([str(part) for part in command], stdout=output, env={**os.environ, **(env or {})})
        peak = 0
        while True:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
                status = process.wait(0.05)
                break
            except (psutil.TimeoutExpired, psutil.NoSuchProcess):
                continue
        seconds = time.perf_counter() - started
        if status:
            raise subprocess.CalledProcessError(status, process.args)
        output.seek(0)
        return Run(seconds, peak / 1e6, output.read().decode())


class Results:
    """eval/results/NAME.json, rewritten after each finished cell."""

    def __init__(self, name: str, resume: bool) -> None:
        self.path = HERE / "results" / f"{name}.json"
        machine = {"machine": f"{platform.machine()}, {thread_count(None)} cores"}
        self.cells: dict[str, Any] = json.loads(self.path.read_text()) if resume and self.path.exists() else machine

    def cell(self, key: str, measure: Callable[[], Any]) -> Any:
        if key not in self.cells:
            self.cells[key] = measure()
            with staged_file(self.path, force=True) as staging:
                staging.write_text(json.dumps(self.cells, indent=1, ensure_ascii=False) + "\n")
        print(key, json.dumps(self.cells[key], ensure_ascii=False), flush=True)
        return self.cells[key]

    def measure(self, cells: Mapping[str, Callable[[], Any]], only: Sequence[str] | None) -> None:
        for name in only or cells:
            self.cell(name, cells[name])
