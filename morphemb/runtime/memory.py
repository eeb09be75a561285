"""How much more memory this process may take."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from morphemb.runtime.errors import MorphembError

# For cgroups v2 and v1: the mount, the limit's file, and the statistics of memory that cannot be reclaimed.
_CONTROLLERS = {
    "": ("sys/fs/cgroup", "memory.max", ("anon", "shmem")),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", ("total_rss", "total_shmem")),
}


def free_memory() -> int:
    """In bytes: the least that the machine, a container or batch job, and `ulimit -v` leave."""
    return max(0, min([psutil.virtual_memory().available, *room_in_cgroups(), *_room_in_address_space()]))


def require_memory(needed: int, what: str, advice: str, free: int | None = None) -> None:
    """Refuse work that would not fit, before the system has to kill it."""
    free = free_memory() if free is None else free
    if needed > free:
        raise MorphembError(
            f"{what} needs {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {advice}"
        )


def room_in_cgroups(root: Path = Path("/")) -> Iterator[int]:
    """What is left under each limit on this process's control group and on those above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller not in _CONTROLLERS:
            continue
        mount, limit, held = _CONTROLLERS[controller]
        own = Path(group.lstrip("/"))
        for folder in (root / mount / level for level in (own, *own.parents)):
            # A container sees only some of the levels, and "max" is no limit.
            with suppress(OSError, ValueError):
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield int((folder / limit).read_text()) - sum(int(statistics.get(name, 0)) for name in held)


def _room_in_address_space() -> Iterator[int]:
    if psutil.LINUX:
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms
