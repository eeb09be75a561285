import os

import numpy as np
import pytest

from morphemb import MorphembError
from morphemb.runtime import threads
from morphemb.runtime.cgroups import cpu_limits, memory_limits


def machine(root, membership, files):
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, [1.5]),
        ("0::/", {"cpu.max": "max 100000"}, []),
        ("0::/jobs/7", {"jobs/7/cpu.max": "max 100000", "jobs/cpu.max": "400000 100000"}, [4]),
        # Docker with version 1 names the host's group, and mounts it as the top.
        ("4:cpu,cpuacct:/docker/ab\n0::/", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, [0.5]),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
    ],
)
def test_cpu_quotas(membership, files, cores, tmp_path):
    assert list(cpu_limits(machine(tmp_path, membership, files))) == cores


def test_memory_limits_count_only_what_cannot_be_reclaimed(tmp_path):
    files = {
        "job/memory.max": "1000",
        "job/memory.stat": "anon 100\nfile 800\nshmem 10",
        "memory.max": "max",
        "memory/memory.limit_in_bytes": "500",
        "memory/memory.stat": "total_rss 50\ntotal_cache 400",
    }
    assert list(memory_limits(machine(tmp_path, "0::/job\n3:memory:/docker/ab", files))) == [890, 450]
    assert list(memory_limits(tmp_path / "not-linux")) == []


def test_threads_follow_the_quota_unless_given(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.setattr(threads, "cpu_limits", lambda: [8, 2.5])
    monkeypatch.setattr(threads, "_quota", threads._quota.__wrapped__)
    assert (threads.thread_count(None), threads.thread_count(np.int64(16))) == (3, 16)
    for wrong in (0, 1.5, "2", True):
        with pytest.raises(MorphembError, match="threads must be"):
            threads.thread_count(wrong)
