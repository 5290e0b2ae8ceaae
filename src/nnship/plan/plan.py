"""Derives every flag and option from the profile, in one place, so that they cannot disagree."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from nnship import paths, versions
from nnship.abi import Abi
from nnship.boards.profile import ANDROID, Profile
from nnship.errors import InputError
from nnship.files import digest
from nnship.plan.choice import Choice, values
from nnship.plan.components import components_of
from nnship.plan.fingerprints.closure import recipe_key
from nnship.plan.isa import Isa, choose_isa
from nnship.plan.releases import Release, choose_release, has_its_cmake
from nnship.plan.sources import Source, source_of
from nnship.plan.toolchains import Toolchain, choose_toolchain, load_toolchains
from nnship.results.manifest import BuildInputs

ROOT_RECIPE = paths.DATA / "conanfile.py"


@dataclass(frozen=True)
class Package:
    """One Conan recipe, with what it is built from and how."""

    name: str
    version: str
    sources: tuple[Source, ...] = ()
    options: tuple[Choice, ...] = ()
    compiler_flags: tuple[Choice, ...] = ()  # after the plan's, so they win
    own_recipe: Path | None = None

    @property
    def recipe(self) -> Path:
        return self.own_recipe or paths.DATA / "recipes" / self.name / "conanfile.py"

    @property
    def key(self) -> str:
        """A digest of its recipe, with all that the recipe imports and reads, and of what the plan gives it."""
        given = values(self.options), values(self.compiler_flags), {each.name: each.key for each in self.sources}
        return digest([self.name, self.version, given, recipe_key(self.recipe)])


@dataclass(frozen=True)
class Plan:
    """All that is needed to build one board's bundle."""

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

    def build_inputs(self) -> BuildInputs:
        """What the plan gives the recipes, as a manifest has it."""
        return {
            "toolchain": self.toolchain.identity(),
            "compiler_flags": values(self.compiler_flags),
            "linker_flags": values(self.linker_flags),
            "options": {package.name: values(package.options) for package in self.packages if package.options},
            "package_flags": {each.name: values(each.compiler_flags) for each in self.packages if each.compiler_flags},
            "sources": {source.name: source.identity() for source in self.sources},
            "components": [component.name for component in components_of(self.board)],
            "batch": self.batch,
        }

    @property
    def build_key(self) -> str:
        """A digest of all that shapes the built files. It holds no board's name, so boards share builds."""
        flags = values(self.compiler_flags), values(self.linker_flags), self.batch
        return digest([self.toolchain.key, flags, [each.key for each in self.packages], recipe_key(ROOT_RECIPE)])


def make_plan(board: Profile, *, batch: bool = True, debug_symbols: bool = False) -> Plan:
    isa = choose_isa(board)
    release = choose_release(board.armnn, board.compute_library)
    toolchain = _toolchain_for(board, release)
    debug_symbols = debug_symbols or board.build_type == "debug"

    def sources(*names: str) -> tuple[Source, ...]:
        return tuple(source_of(name, release, board) for name in names)

    packages = [Package("flatbuffers", release["flatbuffers"], sources("flatbuffers"))]
    if {"GpuAcc", "CpuAcc"} & set(board.backends):
        own, options = sources("compute-library"), _compute_library_options(board, isa)
        packages.append(Package("compute-library", own[0].version, own, options, isa.kernels))
    own = sources("armnn", "tensorflow")
    packages.append(Package("armnn", own[0].version, own, _armnn_options(board)))
    packages.append(Package("runner", "1.0"))
    if toolchain.ships_cxx_library:
        packages.append(Package("cxx-library", "1.0"))
    packages += [
        Package(each.name, "1.0", sources(*each.sources), each.options, own_recipe=each.recipe)
        for each in components_of(board)
    ]
    flags = _compiler_flags(board, isa, debug_symbols), _linker_flags(board, toolchain)
    return Plan(board, toolchain, *flags, tuple(packages), batch, debug_symbols)


def _toolchain_for(board: Profile, release: Release) -> Toolchain:
    """The board's toolchain, or another that fits if its CMake is too old for the release."""
    toolchain = choose_toolchain(board)
    if not (board.toolchain or board.sysroot or has_its_cmake(release, toolchain.suite)):
        for other in load_toolchains().values():
            if other.fits(board) and has_its_cmake(release, other.suite):
                return choose_toolchain(replace(board, toolchain=other.name))
    return toolchain


def _compiler_flags(board: Profile, isa: Isa, debug_symbols: bool) -> tuple[Choice, ...]:
    level = Choice("-O3", "what both upstream projects use; code that only loads a network gets -O1")
    if board.build_type == "debug":
        level = Choice("-O0", "a debug build")
    elif board.abi == Abi.AMD64:
        level = Choice("-O2", "CpuRef is there for answers, not for speed")
    flags = [*isa.baseline, level, Choice("-fPIC", "static libraries are linked into shared ones")]
    if debug_symbols:
        flags.append(Choice("-g", "debug symbols were asked for"))
    return (*flags, *_from_profile(board.compiler_flags))


def _linker_flags(board: Profile, toolchain: Toolchain) -> tuple[Choice, ...]:
    pages = Choice("-Wl,-z,max-page-size=65536", "loads with 4, 16 and 64 KB pages")
    if board.abi == ANDROID:
        pages = Choice("-Wl,-z,max-page-size=16384", "loads with Android's 4 and 16 KB pages")
    split = ("-pthread", "-ldl", "-lrt") if toolchain.glibc and versions.at_most(toolchain.glibc, "2.33") else ()
    return (
        pages,
        Choice("-Wl,--no-undefined", "a missing symbol fails here, not on the board"),
        Choice("-Wl,--build-id=sha1", "ties a stripped file to its debug symbols"),
        *(Choice(flag, "before glibc 2.34 it is a library of its own") for flag in split),
        *_from_profile(board.linker_flags),
    )


def _compute_library_options(board: Profile, isa: Isa) -> tuple[Choice, ...]:
    options = [
        isa.arch,
        _for_backend(board, "CpuAcc", "neon", "1", "0"),
        _for_backend(board, "GpuAcc", "opencl", "1", "0"),
    ]
    if "GpuAcc" in board.backends:
        options.append(Choice("embed_kernels=1", "the board needs no OpenCL source files"))
    options += [Choice(option, "needs no libgomp on the board") for option in ("cppthreads=1", "openmp=0")]
    if board.abi == ANDROID:
        options.append(Choice("os=android", "the ABI is Android's"))
    if board.build_type == "debug":
        options.append(Choice("debug=1", "a debug build, with assertions"))
    return _with_profile_options(board, "compute_library_options", options)


def _armnn_options(board: Profile) -> tuple[Choice, ...]:
    options = [
        _for_backend(board, "CpuAcc", "ARMCOMPUTENEON", "ON", "OFF"),
        _for_backend(board, "GpuAcc", "ARMCOMPUTECL", "ON", "OFF"),
        _for_backend(board, "CpuRef", "ARMNNREF", "ON", "OFF"),
        Choice("BUILD_TF_LITE_PARSER=ON", "the runner reads .tflite files"),
    ]
    if board.build_type == "debug":
        options.append(Choice("CMAKE_BUILD_TYPE=Debug", "a debug build, with assertions"))
    return _with_profile_options(board, "armnn_options", options)


def _for_backend(board: Profile, backend: str, option: str, on: str, off: str) -> Choice:
    if backend in board.backends:
        return Choice(f"{option}={on}", f"the profile has {backend}")
    return Choice(f"{option}={off}", f"the profile has no {backend}")


# Set by hand, these would make the two libraries, or a library and the board, disagree.
_DERIVED_FROM = {
    **dict.fromkeys(("neon", "opencl", "embed_kernels", "ARMCOMPUTENEON", "ARMCOMPUTECL", "ARMNNREF"), "backends"),
    **dict.fromkeys(("arch", "multi_isa"), "features"),
    **dict.fromkeys(("os", "estate"), "abi"),
    **dict.fromkeys(("debug", "CMAKE_BUILD_TYPE"), "build_type"),
    **dict.fromkeys(("toolchain_prefix", "compiler_prefix", "CMAKE_CXX_COMPILER", "CMAKE_TOOLCHAIN_FILE"), "toolchain"),
    **dict.fromkeys(("extra_cxx_flags", "CMAKE_CXX_FLAGS"), "compiler_flags"),
    "extra_link_flags": "linker_flags",
}
_NEEDED = "BUILD_SHARED_LIBS|BUILD_TF_LITE_PARSER"


def _with_profile_options(board: Profile, setting: str, ours: list[Choice]) -> tuple[Choice, ...]:
    def name_of(option: str) -> str:
        return option.split("=")[0].split(":")[0]

    given = getattr(board, setting)
    names = set(map(name_of, given))
    for name in sorted(names & _DERIVED_FROM.keys()):
        raise InputError(
            f"{board.name}: `{setting}` cannot set {name}, which follows from the profile",
            f"take it out, and set `{_DERIVED_FROM[name]}`",
        )
    if off := [each for each in given if re.fullmatch(rf"({_NEEDED})(:\w+)?=(?i:off|0|no|n|false|)", each)]:
        raise InputError(f"{board.name}: `{setting}` has {off[0]}, and every bundle needs it on", "take it out")
    return (*(choice for choice in ours if name_of(choice.value) not in names), *_from_profile(given))


def _from_profile(given: tuple[str, ...]) -> tuple[Choice, ...]:
    return tuple(Choice(value, "the profile adds it") for value in given)
