"""The emulator with a software GPU: Mesa's OpenCL driver, rusticl, on its CPU renderer, llvmpipe."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nnship.abi import Abi, ElfHeader
from nnship.boards.profile import Profile
from nnship.cache import Area
from nnship.debian.loader import is_library
from nnship.devices.emulator import Emulator, split_settings
from nnship.engines.packages import DebianPackages
from nnship.engines.sysroot_copy import make_runnable
from nnship.errors import CheckError, InputError
from nnship.progress import SILENT, Progress

# Emulated, Mesa compiles a model's kernels in minutes, where a board takes seconds.
TIMEOUT = 2 * 3600
_SUITE = "trixie"  # the first whose rusticl has float16
_ICD = "etc/OpenCL/vendors/rusticl.icd"
_SETTINGS = (
    "RUSTICL_ENABLE=llvmpipe",
    "RUSTICL_FEATURES=fp16",
    "RUSTICL_DEVICE_TYPE=gpu",
    "LP_NUM_THREADS=0",  # one thread, since compiling takes the time
    "GALLIVM_PERF=nopt",  # LLVM does not optimise, which about halves that
)


class SoftwareGpuEmulator(Emulator):
    """Programs run on the C and C++ runtime that Mesa was built for, which is no older than any board's."""

    def __init__(self, board: Profile, progress: Progress = SILENT) -> None:
        super().__init__(board, progress)
        self.emulated = True  # on x86-64 too, since no time here is a GPU's
        self.mesa = _mesa(Abi(board.abi), progress)
        self._libraries = self.mesa / "usr/lib" / Abi(board.abi).spec.triplet
        self._cache = Area.EMULATOR.path(f"mesa-cache-{board.abi}")

    def command(self, argv: Sequence[str]) -> list[str]:
        settings, program = split_settings(argv)
        path = Path(program[0])
        if "/" not in program[0] or not path.is_file() or ElfHeader.read(path) is None:
            return list(argv)
        folders = [each.partition("=")[2] for each in settings if each.startswith("LD_LIBRARY_PATH=")]
        folders.append(str(self._libraries))
        if path.name.startswith("ld-linux"):  # the emulator's Python comes with a loader and a --library-path
            folders, program = [*folders, program[2]], program[3:]
        loader = [str(next(self._libraries.glob("ld-linux*"))), "--library-path", ":".join(folders)]
        # A bundle for an old board ships a libstdc++ that is too old for LLVM.
        loader += ["--preload", "libstdc++.so.6"]
        mesa = [*_SETTINGS, f"OCL_ICD_VENDORS={self.mesa / _ICD}", f"MESA_SHADER_CACHE_DIR={self._cache}"]
        mesa.append("MESA_SHADER_CACHE_DISABLE=false")
        return ["env", "-C", str(self.mesa), *mesa, *super().command(["env", *settings, *loader, *program])]


def with_gpu(board: Profile) -> Profile:
    """The profile to build for the software GPU. A desktop's gains GpuAcc, and a board's must have it."""
    if "GpuAcc" in board.backends:
        return board
    if board.abi == Abi.AMD64:
        return replace(board, backends=("GpuAcc", *board.backends))
    raise InputError(
        f"--software-gpu needs GpuAcc, which {board.name} lacks",
        "use a board with a Mali GPU, such as rock5b, or --board host, which is much quicker",
    )


def does_not_start(reason: str) -> CheckError:
    return CheckError(
        f"GpuAcc does not start on the software GPU: {reason}",
        "it needs the default release with nnship's patches; `show` tells whether this build has them",
    )


def _mesa(abi: Abi, progress: Progress) -> Path:
    def finish(root: Path) -> None:
        make_runnable(root, abi)
        # Clang looks for its headers in lib/ beside the folder of its library.
        (root / "usr/lib/lib").symlink_to(next(root.glob("usr/lib/llvm-*/lib")).relative_to(root / "usr/lib"))
        # Mesa has the path of libclc compiled in. Without its first slash, it leads from the working directory.
        driver = (root / "usr/lib" / abi.spec.triplet / "libRusticlOpenCL.so.1").resolve()
        data = driver.read_bytes()
        for name in (b"spirv", b"spirv64"):
            path = b"usr/lib/clc/%b-mesa3d-.spv\0" % name
            data = data.replace(b"/" + path, path + b"\0")
        driver.write_bytes(data)

    packages = DebianPackages(_SUITE, ["mesa-opencl-icd"], abi, keep=_is_needed)
    title = "Installing Mesa's OpenCL driver for the software GPU"
    return packages.cached(Area.EMULATOR.path(f"software-gpu-{_SUITE}-{abi}"), title, progress, finish)


def _is_needed(path: str) -> bool:
    if is_library(path):
        return "/gallium-pipe/" not in path
    return path.endswith((".icd", ".spv")) or "/opencl-c" in path or (".so" in path and "/llvm-" in path)
