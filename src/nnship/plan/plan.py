"""Derives every flag and option from the profile, in one place, so that they cannot disagree."""

from dataclasses import asdict, dataclass
from typing import Any

from nnship.boards.profile import Profile
from nnship.errors import InputError
from nnship.files import digest
from nnship.plan.choice import Choice, values
from nnship.plan.components import components_of
from nnship.plan.releases import Source, choose_release, source_of
from nnship.plan.toolchains import Toolchain, choose_toolchain


@dataclass(frozen=True)
class Package:
    """One Conan recipe, with what it is built from and how."""

    name: str
    version: str
    sources: tuple[Source, ...] = ()
    options: tuple[Choice, ...] = ()


@dataclass(frozen=True)
class Plan:
    board: Profile
    toolchain: Toolchain
    compiler_flags: tuple[Choice, ...]
    linker_flags: tuple[Choice, ...]
    packages: tuple[Package, ...]  # in build order
    batch: bool
    debug_symbols: bool

    @property
    def sources(self) -> list[Source]:
        return [source for package in self.packages for source in package.sources]

    def build_inputs(self) -> dict[str, Any]:
        """All that changes the bytes. The board's name is not among it, so boards share builds."""
        return {
            "toolchain": asdict(self.toolchain),
            "compiler_flags": values(self.compiler_flags),
            "linker_flags": values(self.linker_flags),
            "options": {package.name: values(package.options) for package in self.packages if package.options},
            "sources": {
                source.name: {"version": source.version, "tree_sha256": source.tree_sha256} for source in self.sources
            },
            "components": [component.name for component in components_of(self.board)],
            "batch": self.batch,
        }

    @property
    def build_key(self) -> str:
        return digest(self.build_inputs())


def make_plan(board: Profile, *, batch: bool = True, debug_symbols: bool = False) -> Plan:
    neon = "CpuAcc" in board.backends
    if neon and board.abi == "amd64":
        raise InputError(f"{board.name}: CpuAcc runs only on Arm cores", "set `backends: [CpuRef]`")
    if neon and "neon" not in board.features:
        raise InputError(
            f"{board.name}: CpuAcc needs NEON, which this {board.isa} profile lacks; "
            "it would stop with an illegal instruction",
            "add neon to `features` if the cores have it; a Pi 1 or Zero cannot run Compute Library",
        )
    release = choose_release(board.armnn, board.compute_library)
    toolchain = choose_toolchain(board)
    if board.abi == "armhf":
        raise InputError(f"{board.name}: 32-bit Arm cannot be built", "use a 64-bit OS image and `abi: arm64`")

    def package(name: str, options: tuple[Choice, ...] = (), *also: str) -> Package:
        return Package(name, release[name], tuple(source_of(each, release) for each in (name, *also)), options)

    packages = (
        package("flatbuffers"),
        *([package("compute-library", _compute_library_options())] if neon else []),
        package("armnn", _armnn_options(board), "tensorflow"),
        Package("runner", "1.0"),
        *(
            Package(each.name, "1.0", tuple(source_of(name, release) for name in each.sources), each.options)
            for each in components_of(board)
        ),
    )
    return Plan(board, toolchain, _compiler_flags(board, debug_symbols), _LINKER_FLAGS, packages, batch, debug_symbols)


def _compiler_flags(board: Profile, debug_symbols: bool) -> tuple[Choice, ...]:
    picked = ", and dot-product kernels are still picked at run time" if "dotprod" in board.features else ""
    flags = (
        Choice("-march=armv8-a", f"every arm64 core runs it, so boards share one build{picked}"),
        Choice("-O3", "what both upstream projects use"),
        Choice("-fPIC", "Compute Library is linked into libarmnn.so"),
    )
    if board.abi == "amd64":
        flags = (
            Choice("-march=x86-64", "every x86-64 desktop runs it"),
            Choice("-O2", "CpuRef is there for answers, not for speed"),
            Choice("-fPIC", "static libraries are linked into shared ones"),
        )
    return (*flags, Choice("-g", "debug symbols were asked for")) if debug_symbols else flags


_LINKER_FLAGS = (
    Choice("-Wl,-z,max-page-size=65536", "loads with 4, 16 and 64 KB pages"),
    Choice("-Wl,--no-undefined", "a missing symbol fails here, not on the board"),
    Choice("-Wl,--build-id=sha1", "ties a stripped file to its debug symbols"),
)


def _compute_library_options() -> tuple[Choice, ...]:
    return (
        Choice("arch=arm64-v8a", "matches -march"),
        Choice("neon=1", "the profile has CpuAcc"),
        Choice("opencl=0", "the profile has no GpuAcc"),
        Choice("cppthreads=1", "needs no libgomp on the board"),
        Choice("openmp=0", "needs no libgomp on the board"),
    )


def _armnn_options(board: Profile) -> tuple[Choice, ...]:
    def backend(option: str, name: str) -> Choice:
        if name in board.backends:
            return Choice(f"{option}=ON", f"the profile has {name}")
        return Choice(f"{option}=OFF", f"the profile has no {name}")

    return (
        backend("ARMCOMPUTENEON", "CpuAcc"),
        backend("ARMCOMPUTECL", "GpuAcc"),
        backend("ARMNNREF", "CpuRef"),
        Choice("BUILD_TF_LITE_PARSER=ON", "the runner reads .tflite files"),
    )
