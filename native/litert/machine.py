"""Pinning to cores, and the board's clocks and temperature. It answers as native/runner/machine.cpp does."""

import os
from pathlib import Path

_BIG_CORE_SHARE = 0.85


def pin(wanted, sysfs):
    cpus = sorted(os.sched_getaffinity(0))
    if wanted == "big":
        speeds = {cpu: _speed(sysfs, cpu) for cpu in cpus}
        cpus = [cpu for cpu in cpus if speeds[cpu] >= _BIG_CORE_SHARE * max(speeds.values())]
    elif wanted != "all":
        ranges = [part.split("-") for part in wanted.split(",")]
        listed = [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]
        for cpu in listed:
            if cpu not in cpus:
                raise ValueError(f"there is no core {cpu} to run on")
        cpus = listed
    if not cpus:
        raise ValueError(f"cannot run on the cores '{wanted}'")
    os.sched_setaffinity(0, cpus)
    return sorted(os.sched_getaffinity(0))


def conditions(cpus, sysfs):
    clocks = [
        {
            "cpu": cpu,
            "governor": _read(_cpu_file(sysfs, cpu, "cpufreq/scaling_governor"), str),
            "khz": _read(_cpu_file(sysfs, cpu, "cpufreq/scaling_cur_freq")),
            "max_khz": _read(_cpu_file(sysfs, cpu, "cpufreq/cpuinfo_max_freq")),
        }
        for cpu in cpus
    ]
    readings = [_read(path) for path in Path(sysfs, "class/thermal").glob("thermal_zone*/temp")]
    return {
        "clocks": clocks,
        "millicelsius": max((reading for reading in readings if reading is not None), default=None),
        "pi_throttled": _read(Path(sysfs, "devices/platform/soc/soc:firmware/get_throttled"), str),
    }


def _speed(sysfs, cpu):
    return _read(_cpu_file(sysfs, cpu, "cpu_capacity")) or _read(_cpu_file(sysfs, cpu, "cpufreq/cpuinfo_max_freq")) or 0


def _cpu_file(sysfs, cpu, name):
    return Path(sysfs, f"devices/system/cpu/cpu{cpu}", name)


def _read(path, kind=int):
    try:
        return kind(path.read_text().split()[0])
    except (OSError, ValueError, IndexError):
        return None
