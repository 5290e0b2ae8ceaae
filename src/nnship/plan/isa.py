"""The instruction set that a board's build uses."""

from dataclasses import dataclass

from nnship.abi import Abi
from nnship.boards.profile import Profile
from nnship.errors import InputError
from nnship.plan.choice import Choice


@dataclass(frozen=True)
class Isa:
    baseline: tuple[Choice, ...]  # compiler flags for every package
    arch: Choice  # Compute Library's own name for it
    kernels: tuple[Choice, ...] = ()  # compiler flags for Compute Library alone


def choose_isa(board: Profile) -> Isa:
    _refuse_what_cannot_run(board)
    if board.abi == Abi.AMD64:
        return Isa((Choice("-march=x86-64", "every x86-64 desktop runs it"),), Choice("arch=x86_64", "matches -march"))
    if board.abi == Abi.ARMHF:
        return Isa(_armhf_flags(board), Choice("arch=armv7a", "matches -march"))
    if "fp16" not in board.features:
        picked = ", and dot-product kernels are still picked at run time" if "dotprod" in board.features else ""
        baseline = Choice("-march=armv8-a", f"every arm64 core runs it, so boards share one build{picked}")
        return Isa((baseline,), Choice("arch=arm64-v8a", "matches -march"))
    baseline = Choice("-march=armv8-a", "only Compute Library's kernels gain from more, so the rest is shared")
    if board.sve:
        kernels = Choice("-march=armv8.2-a+sve+fp16+dotprod", "the profile asks for SVE")
        return Isa((baseline,), Choice("arch=armv8.2-a-sve", "adds the SVE and FP16 kernels"), (kernels,))
    kernels = Choice("-march=armv8.2-a+fp16", "the cores have fp16; dot-product kernels are picked at run time")
    return Isa((baseline,), Choice("arch=armv8.2-a", "adds the FP16 kernels"), (kernels,))


def _armhf_flags(board: Profile) -> tuple[Choice, ...]:
    neon = "neon" in board.features
    return (
        Choice("-march=armv7-a", "every 32-bit userland on an armv7 or armv8 core runs it"),
        Choice("-mfpu=neon", "the cores have NEON") if neon else Choice("-mfpu=vfpv3-d16", "the cores have no NEON"),
        Choice("-mfloat-abi=hard", "the userland is armhf"),
        Choice("-D_FILE_OFFSET_BITS=64", "folders can be listed on file systems with 64-bit inode numbers"),
        Choice("-Wno-psabi", "silences notes about a change in GCC 7"),
    )


def _refuse_what_cannot_run(board: Profile) -> None:
    if "CpuAcc" in board.backends and board.abi == Abi.AMD64:
        raise InputError(f"{board.name}: CpuAcc is built only for Arm boards", "set `backends: [CpuRef]`")
    if "CpuAcc" in board.backends and "neon" not in board.features:
        raise InputError(
            f"{board.name}: CpuAcc needs NEON, which this {board.isa} profile lacks; "
            "it would stop with an illegal instruction",
            "add neon to `features` if the cores have it; a Pi 1 or Zero cannot run Compute Library",
        )
    if board.isa == "armv6":
        raise InputError(
            f"{board.name}: the armhf toolchains build for armv7, which is an illegal instruction on an armv6 core",
            "a Pi 1 or Zero cannot run Arm NN; the Zero 2 W can",
        )
    lacking = [name for name in ("sve", "fp16", "dotprod") if name not in board.features]
    if board.sve and (lacking or board.abi == Abi.ARMHF):
        needed = f"{', '.join(lacking)} in `features`" if lacking else "a 64-bit userland"
        raise InputError(
            f"{board.name}: `sve` needs {needed}",
            "take `sve` out, or correct the profile; `probe` reads a board's features",
        )
