"""What every benchmark shares: its arguments, timing a child process, and results that survive a restart."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from morphemb import __version__
from morphemb.runtime.outputs import replacing_file
from morphemb.runtime.threads import thread_count

HERE = Path(__file__).parent
RESULTS = HERE / "results"
MORPHEMB = [sys.executable, "-m", "morphemb"]
_VECTOR_UNITS = {"avx512f": "AVX-512", "avx2": "AVX2", "sve": "SVE", "neon": "NEON"}


def argument_parser(description: str | None, cells: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/data.md describes")
    parser.add_argument("--work", type=Path, default=HERE / "work", help="scratch folder")
    if cells:
        parser.add_argument("--resume", action="store_true", help="keep the cells that are already in the results")
        parser.add_argument(
            "--only",
            nargs="+",
            default=(),
            metavar="START",
            help="measure just the cells whose names start so, and keep the others",
        )
    return parser


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    stdout: str


def run(command: Sequence[object], env: dict[str, str] | None = None) -> Run:
    """Time a command. Peak memory is the largest sampled sum over it and its children."""
    with tempfile.TemporaryFile() as output, ThreadPoolExecutor(1) as sampler:
        started = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=output, env={**os.environ, **(env or {})})
        peak = sampler.submit(_peak_bytes, process.pid)
        status, seconds = process.wait(), time.perf_counter() - started
        if status:
            raise subprocess.CalledProcessError(status, process.args)
        output.seek(0)
        return Run(seconds, peak.result() / 1e6, output.read().decode())


def _peak_bytes(pid: int) -> int:
    peak = 0
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while process.is_running():
            # Listing children reads the whole process table, which would take time from the command if done often.
            family = [process, *process.children(recursive=True)]
            for _ in range(20):
                family = [member for member in family if psutil.pid_exists(member.pid)]
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                time.sleep(0.025 * bool(family))
    return peak


def machine() -> str:
    """The cores, the processor and its widest vector unit, on which the kernels' speed depends."""
    from llvmlite import binding

    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    name = re.sub(r" \d+-Core Processor", "", named[1]) if named else platform.machine()
    features = binding.get_host_cpu_features()
    units = [unit for feature, unit in _VECTOR_UNITS.items() if features.get(feature)]
    return f"{thread_count(None)} cores of {name} ({', '.join([binding.get_host_cpu_name(), *units[:1]])})"


def provenance() -> dict[str, str]:
    return {"machine": machine(), "version": __version__}


def write_results(name: str, results: Mapping[str, Any]) -> None:
    with replacing_file(RESULTS / f"{name}.json") as staging:
        staging.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


class Results:
    """eval/results/NAME.json, rewritten after each finished cell.

    Cells that are added on another machine, or with another version, are listed with it under "elsewhere".
    """

    def __init__(self, name: str, resume: bool, only: Sequence[str] = ()) -> None:
        self.name, self.resume, self.only = name, resume, tuple(only)
        self.cells: dict[str, Any] = provenance()
        path = RESULTS / f"{name}.json"
        if (resume or only) and path.exists():
            self.cells = json.loads(path.read_text(encoding="utf-8"))

    def cell(self, key: str, measure: Callable[[], Any]) -> Any:
        """The cell's value, or None if --only leaves it out and it has never been measured."""
        if key.startswith(self.only or "") and not (self.resume and key in self.cells):
            self.cells[key] = measure()
            self.cells.get("elsewhere", {}).pop(key, None)
            if not provenance().items() <= self.cells.items():
                self.cells.setdefault("elsewhere", {})[key] = provenance()
            write_results(self.name, self.cells)
        if key in self.cells:
            print(key, json.dumps(self.cells[key], ensure_ascii=False), flush=True)
        return self.cells.get(key)

    def measure(self, cells: Mapping[str, Callable[[], Any]]) -> None:
        for name, measure in cells.items():
            self.cell(name, measure)
