"""The limits that a container or a batch job sets through Linux's control groups, versions 1 and 2.

joblib's `cpu_count` reads only the topmost group, takes 0.1 s to import and sets an environment variable.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def _groups(controller: str, root: Path) -> Iterator[tuple[Path, bool]]:
    """This process's group and those above it, each with whether it is of version 2. A container sees only some."""
    try:
        membership = (root / "proc/self/cgroup").read_text(errors="surrogateescape")
    except OSError:
        return
    for line in membership.splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own, mount = Path(group.lstrip("/")), root / "sys/fs/cgroup" / (controller if controllers else "")
            yield from ((mount / level, not controllers) for level in (own, *own.parents))


def memory_limits(root: Path = Path("/")) -> Iterator[int]:
    """The bytes left under each limit. Cached files can be reclaimed, so they do not count as used."""
    for folder, is_v2 in _groups("memory", root):
        held = ("anon", "shmem") if is_v2 else ("total_rss", "total_shmem")
        # "max" is no number, and no limit.
        with suppress(OSError, ValueError):
            limit = int((folder / ("memory.max" if is_v2 else "memory.limit_in_bytes")).read_text())
            statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            yield limit - sum(int(statistics.get(name, 0)) for name in held)


def cpu_limits(root: Path = Path("/")) -> Iterator[float]:
    """Each quota of processor time, in cores."""
    for folder, is_v2 in _groups("cpu", root):
        names = ["cpu.max"] if is_v2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in names for word in (folder / name).read_text().split())
            if quota > 0:
                yield quota / period
