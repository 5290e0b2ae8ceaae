"""What a live board is, read in one round trip."""

import re
import shlex
import struct
from dataclasses import dataclass
from pathlib import Path

from nnship import versions
from nnship.abi import EM_386, EM_RISCV, EM_X86_64, Abi, ElfHeader
from nnship.devices.probe import cpuinfo
from nnship.devices.probe.cpuinfo import Cluster
from nnship.devices.probe.opencl import Icd, Installation, OpenCl, Problem, judge_opencl
from nnship.devices.remote import RemoteDevice
from nnship.devices.scripts import load_script

_OTHER_MACHINES = {EM_X86_64: "x86-64", EM_386: "x86", EM_RISCV: "riscv"}
_AT_PAGESZ = 6


@dataclass(frozen=True)
class Facts:
    model: str
    emulated: bool
    clusters: tuple[Cluster, ...]
    features: tuple[str, ...]
    abi: str  # of the userland, which the kernel's `uname -m` does not tell
    libc: str  # glibc, musl, bionic or unknown
    glibc: str | None
    libstdcxx: str | None
    page_size: int
    memory_mb: int
    os: str
    kernel: str
    prefix: str  # where releases go, as an absolute path
    free_bytes: int | None
    mount_point: str
    mount_type: str
    mount_options: tuple[str, ...]
    missing_tools: tuple[str, ...]
    gpu: Installation
    android_api: int | None = None
    python: str | None = None
    shared_memory: bool = True  # whether /dev/shm can be written

    @property
    def system(self) -> dict[str, str]:
        """The versions that a passing smoke test depends on."""
        found = {"os": self.os, "kernel": self.kernel, "glibc": self.glibc, "libstdcxx": self.libstdcxx}
        return {name: value or "none" for name, value in found.items()} | {"gpu_driver": self.gpu.driver}


def read_facts(device: RemoteDevice, prefix: str) -> Facts:
    script = f"prefix={shlex.quote(prefix)}\n{load_script(Path(__file__).with_name('read.sh'))}"
    return parse_facts(device.script(script, "read what it is"))


def read_opencl(device: RemoteDevice, facts: Facts) -> OpenCl:
    if "clinfo" in facts.missing_tools:
        return judge_opencl(facts.gpu, None)
    clinfo = device.run(["clinfo", "--raw"], timeout=60)
    if clinfo.timed_out or clinfo.code > 128:
        fault = f"the driver {'hangs' if clinfo.timed_out else 'crashes'} clinfo: {facts.gpu.driver}"
        return OpenCl("unusable", (Problem("driver-fails", fault),), facts.gpu.driver)
    return judge_opencl(facts.gpu, clinfo.stdout)


def parse_facts(printed: bytes) -> Facts:
    _, *pieces = re.split(rb"\n@@ ([\w-]+)\n", printed)
    raw = {name.decode(): body for name, body in zip(pieces[::2], pieces[1::2], strict=True)}

    def text(name: str) -> str:
        return raw.get(name, b"").decode(errors="replace")

    shell = ElfHeader.parse(raw.get("shell", b""))
    system, abi = text("system"), _abi_name(shell)
    values = dict(re.findall(r"^(\S+) (.*)$", text("values"), re.M))
    clocks = {int(cpu): int(khz) // 1000 for cpu, khz in re.findall(r"/cpu(\d+)/\S+ (\d+)", text("values"))}
    libraries = text(f"libraries-{abi}").splitlines()
    glibc = _first(r"GNU C Library.* version (\d+\.\d+)", text(f"libc-{abi}"))
    other_libc = "musl" if "musl" in text("loaders") else "bionic" if "linker" in text("loaders") else "unknown"
    # libstdc++.so.6.0.N holds GLIBCXX_3.4.N.
    cxx = [f"3.4.{minor}" for minor in re.findall(r"libstdc\+\+\.so\.6\.0\.(\d+)$", "\n".join(libraries), re.M)]
    free = _first(r" (\d+) +(?:\d+%|-) ", text("space"))
    mount_point, mount_type, mount_options = _mount_of(text("place").rstrip("\n"), text("mounts"))
    return Facts(
        model=values.get("/proc/device-tree/model") or cpuinfo.field(system, "Model"),
        emulated="linux,dummy-virt" in values.get("/proc/device-tree/compatible", ""),
        clusters=cpuinfo.clusters(system, clocks),
        features=cpuinfo.features(system),
        abi=abi,
        libc="glibc" if glibc else other_libc,
        glibc=glibc,
        libstdcxx=max(cxx, key=versions.parts, default=None),
        page_size=_page_size(raw.get("auxv", b""), wide=shell is not None and shell.bits == 64),
        memory_mb=int(_first(r"^MemTotal: +(\d+)", system) or 0) // 1024,
        os=(_first(r"^PRETTY_NAME=(.*)", system) or "").strip("\"'"),
        kernel=values.get("/proc/sys/kernel/osrelease", ""),
        prefix=raw.get("prefix", b"").decode(errors="surrogateescape"),
        free_bytes=int(free) * 1024 if free else None,
        mount_point=mount_point,
        mount_type=mount_type,
        mount_options=mount_options,
        android_api=int(api) if (api := _first(r"^(\d{1,3})$", text("android"))) else None,
        python=_first(r"^Python (3\.\d{1,2})\b", text("python")),
        shared_memory=not text("no-shm").strip(),
        missing_tools=tuple(text("missing").split()),
        gpu=Installation(
            loaders=tuple(name for name in libraries if "libOpenCL" in name),
            vendor_libraries=tuple(text("vendor-opencl").splitlines()),
            icds=tuple(
                Icd(file, library, int(size) if size else None)
                for file, library, size in re.findall(r"^(.*)\t(.*)\t(\d*)$", text("icds"), re.M)
            ),
            nodes={node: may == "yes" for may, node in re.findall(r"^(\w+) (.*)$", text("gpu-nodes"), re.M)},
            modules=tuple(
                " ".join(found) for found in re.findall(r"^/sys/module/(\w+)/version (.*)$", text("gpu-modules"), re.M)
            ),
        ),
    )


def _first(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text, re.M)
    return found[1] if found else None


def _abi_name(shell: ElfHeader | None) -> str:
    """The ABI of the board's shell: one that a profile can have, or a word for what it is instead."""
    if shell is None:
        return "unknown"
    if shell.big_endian:
        return "big-endian"
    if shell.abi == Abi.ARMHF and not shell.hard_float:
        return "armel"
    return _OTHER_MACHINES.get(shell.machine) or str(shell.abi or "unknown")


def _page_size(auxv: bytes, wide: bool) -> int:
    pair = struct.Struct("<QQ" if wide else "<II")
    return int(dict(pair.iter_unpack(auxv[: len(auxv) - len(auxv) % pair.size])).get(_AT_PAGESZ, 0))


def _mount_of(place: str, mounts: str) -> tuple[str, str, tuple[str, ...]]:
    """The point, type and options of the mount that holds a place. Of several, the last is on top."""
    found: tuple[str, str, tuple[str, ...]] = ("", "", ())
    for _, point, kind, options in re.findall(r"^(\S+) (\S+) (\S+) (\S+)", mounts, re.M):
        point = re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), point)
        if f"{place}/".startswith(f"{point.rstrip('/')}/") and len(point) >= len(found[0]):
            found = (point, kind, tuple(options.split(",")))
    return found
