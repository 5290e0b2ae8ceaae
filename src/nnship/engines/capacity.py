"""How many compilers this machine can run at once."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

from nnship.engines.engine import Capacity

MEMORY_A_JOB = 1700 * 2**20  # the largest batch, with a margin


def jobs_for(capacity: Capacity) -> int:
    return max(1, min(math.ceil(capacity.cores), capacity.memory // MEMORY_A_JOB))


def host_capacity(root: Path = Path("/")) -> Capacity:
    """The cores and memory that this process may use, under every cgroup above it."""
    cores = [float(len(os.sched_getaffinity(0)))]
    available = re.search(r"MemAvailable:\s*(\d+)", _read(root / "proc/meminfo"))
    memory = [int(available[1]) * 1024 if available else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _cgroups(root):
        limits = (_read(group / name) for name in ("memory.max", "memory.high", "memory.limit_in_bytes"))
        memory += [int(limit) for limit in limits if limit.isdigit()]
        quota = _read(group / "cpu.max").split() or [
            _read(group / f"cpu.cfs_{part}_us") for part in ("quota", "period")
        ]
        if all(part.isdigit() for part in quota):
            cores.append(int(quota[0]) / int(quota[1]))
    return Capacity(min(cores), min(memory))


def _cgroups(root: Path) -> Iterator[Path]:
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        yield from (root / "sys/fs/cgroup" / controllers / group for group in (own, *own.parents))


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
