"""Whether Compute Library could use the board's OpenCL, and each reason why not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Icd:
    file: str
    library: str
    size: int | None  # None if the library is not there


@dataclass(frozen=True)
class Installation:
    loaders: tuple[str, ...]  # libOpenCL.so*
    vendor_libraries: tuple[str, ...]  # a driver that can stand in for the loader, with no ICD
    icds: tuple[Icd, ...]
    nodes: dict[str, bool]  # whether this account may open each
    modules: tuple[str, ...]  # kernel drivers, with their versions

    @property
    def driver(self) -> str:
        """Text that changes when the driver does."""
        libraries = [f"{icd.library} ({icd.size} bytes)" for icd in self.icds if icd.size is not None]
        return ", ".join([*self.modules, *libraries, *self.vendor_libraries]) or "none"


@dataclass(frozen=True)
class Problem:
    cause: str
    message: str


@dataclass(frozen=True)
class OpenCl:
    state: str  # usable, unusable, absent, or unknown where only clinfo could tell
    problems: tuple[Problem, ...]
    driver: str
    warnings: tuple[str, ...] = ()  # about a usable GPU


def judge_opencl(found: Installation, clinfo: str | None) -> OpenCl:
    """Judges an installation by its files, and by what `clinfo --raw` printed if the board has clinfo."""
    if not (found.loaders or found.icds or found.vendor_libraries):
        return OpenCl("absent", (Problem("no-library", "no OpenCL library is installed"),), found.driver)
    problems = tuple(_installation_problems(found))
    if clinfo is not None and "CL_DEVICE_TYPE_GPU" in clinfo:  # so a driver loads, wherever it lies
        problems = tuple(each for each in problems if each.cause not in ("no-icd", "dangling-icd"))
    if clinfo is not None and ("CL_DEVICE_TYPE" in clinfo or not problems):
        problems += tuple(_device_problems(found, clinfo))
    if problems:
        return OpenCl("unusable", problems, found.driver)
    if clinfo is not None:
        return OpenCl("usable", (), found.driver, tuple(_warnings(_gpus(clinfo)[0])))
    advice = Problem("no-clinfo", "it is installed; with clinfo on the board, probe can judge the device too")
    return OpenCl("unknown", (advice,), found.driver)


def _installation_problems(found: Installation) -> Iterator[Problem]:
    if not found.loaders:
        yield Problem("no-library", "there is a driver but no libOpenCL.so; install ocl-icd-libopencl1")
    if not found.icds and not found.vendor_libraries:
        yield Problem("no-icd", "/etc/OpenCL/vendors names no driver (error -1001); install the GPU vendor's")
    if all(icd.size is None for icd in found.icds):
        for icd in found.icds:
            yield Problem("dangling-icd", f"{icd.file} names '{icd.library}', which is not there (error -1001)")
    # With Mali's own node present, an open render node belongs to the display.
    nodes = {name: may for name, may in found.nodes.items() if "mali" in name} or found.nodes
    if not nodes:
        yield Problem("no-device-node", "there is no GPU node in /dev; load the GPU's kernel driver")
    elif not any(nodes.values()):
        yield Problem("no-access", f"this account may not open {', '.join(nodes)}; add it to the node's group")


def _devices(clinfo: str) -> list[dict[str, str]]:
    devices: dict[tuple[str, str], dict[str, str]] = {}
    for platform, number, name, value in re.findall(r"^\[(\S+)/(\d+)\]\s+(CL_\w+)[ \t]+(.*)$", clinfo, re.M):
        devices.setdefault((platform, number), {})[name] = value.strip()
    return list(devices.values())


def _gpus(clinfo: str) -> list[dict[str, str]]:
    """Those of every platform. Arm NN takes the first."""
    return [each for each in _devices(clinfo) if "GPU" in each.get("CL_DEVICE_TYPE", "")]


def _device_problems(found: Installation, clinfo: str) -> Iterator[Problem]:
    if _gpus(clinfo):
        return
    advice = "check that the library and the kernel driver match"
    if any("rusticl" in icd.library.lower() for icd in found.icds):
        advice = "Mesa shows a Mali only with RUSTICL_ENABLE=panfrost, so put that line in /etc/environment"
    if _devices(clinfo):
        yield Problem("no-gpu", f"no OpenCL platform has a GPU; {advice}")
    else:
        yield Problem("no-device", f"clinfo finds no device; {advice}")


def _warnings(gpu: dict[str, str]) -> Iterator[str]:
    version = " ".join(gpu.get("CL_DEVICE_VERSION", "").split()[:2])
    if not (
        version.startswith("OpenCL 2.")
        or gpu.get("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT") == "CL_TRUE"
        or "cl_arm_non_uniform_work_group_size" in gpu.get("CL_DEVICE_EXTENSIONS", "")
    ):
        yield (
            f"{gpu.get('CL_DEVICE_NAME', 'the GPU')} ({version}) has no non-uniform work-groups, so GpuAcc runs there "
            "only with nnship's patches, and its speed there is unmeasured; `tune` sets it against the CPU"
        )
