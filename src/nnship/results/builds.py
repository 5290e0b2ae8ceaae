"""The JSON of `boards`, `show`, `build`, `matrix` and `push`, and the stored record of evidence."""

from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

from nnship.results.applications import SizePart
from nnship.results.manifest import PatchEntry, ProfileJson, SourceIdentity, ToolchainJson


class VariantBasis(TypedDict):
    """What a variant takes from nnship, so that `boards` can tell whether that has changed."""

    board: str
    settings: dict[str, str | bool]  # that differ from the board's, other than paths
    recipes: list[str]  # that the variant's own files bring in


class EvidenceRecord(TypedDict):
    """What the matrix once showed of a board or a variant. A fact that the run did not record is None."""

    level: str
    commit: str | None
    uncommitted_changes: bool | None  # whether the checkout differed from that commit
    date: str | None  # YYYY-MM-DD, in UTC
    bundle_sha256: str | None
    build_key: str | None
    evidence_key: str | None  # of the build and of what it ran on
    ran_on: str
    notes: str
    variant_of: NotRequired[VariantBasis]


class Evidence(TypedDict):
    """The evidence for one plan."""

    evidence: str  # listed, built, emulated or hardware
    evidence_current: bool | None  # whether today's build earned that level; None if the board is only listed
    evidence_status: str  # the same in words, for a table: "current (DATE)", "stale (DATE)", "built here" or ""
    evidence_record: EvidenceRecord | None  # the shipped one, if it is of this profile


class BrokenBoardRow(Evidence):
    """A row of `boards` whose profile cannot be read."""

    name: str
    problem: str


class BoardRow(ProfileJson, Evidence):
    """A row of `boards`."""

    path: str
    problem: NotRequired[str]  # why it has no plan


class VariantRow(Evidence):
    """A variant of a board that the matrix has run, such as a debug build."""

    name: str


class SkippedBoard(TypedDict):
    """A board that `--board all` left out."""

    board: str
    message: str
    hint: str


class ShownProfile(ProfileJson):
    """A profile with what follows from it."""

    path: str
    isa: str
    cxxabi: str


class ShownToolchain(ToolchainJson):
    """A toolchain with all its settings, and why it was chosen."""

    sysroot: str
    ndk: str
    reason: str


class ShownChoice(TypedDict):
    """A flag or an option, and why it is there."""

    value: str
    reason: str


class ShownSource(SourceIdentity):
    """A source, and where it comes from."""

    name: str
    origin: str
    patches: list[PatchEntry]
    patches_note: str  # which of them it lacks, and why


class ShownPackage(TypedDict):
    """One Conan package of a plan."""

    name: str
    version: str
    options: list[ShownChoice]
    compiler_flags: list[ShownChoice]
    sources: list[ShownSource]


class ShownPlan(Evidence):
    """One board's resolved plan, as `show` gives it."""

    board: ShownProfile
    build_key: str
    toolchain: ShownToolchain
    emulator_cpu: str | None
    compiler_flags: list[ShownChoice]
    linker_flags: list[ShownChoice]
    packages: list[ShownPackage]


class CompiledRow(TypedDict):
    """What one package cost to compile."""

    package: str
    files: int
    compiler_runs: int
    critical_seconds: float
    fetched: int
    fallbacks: int
    cpu_seconds: float


class ApplicationRow(TypedDict):
    """The build of the user's application."""

    name: str
    compiled: int  # source files
    unchanged: bool
    build_folder: Path | None  # these two only with a CMake project
    log: Path | None
    wheels: Sequence[str]
    size: Sequence[SizePart]  # of the unpacked release, largest first


class BundleRow(TypedDict):
    """One bundle of `build`."""

    board: str
    format: str
    path: str
    sha256: str
    debug_path: Path | None
    sbom: Path | None
    signature: Path | None
    evidence: str
    unchanged: bool
    engine: str | None
    compiled: list[CompiledRow]
    pulled: Sequence[str]
    log: Path | None
    application: ApplicationRow | None


class MatrixJob(TypedDict):
    """One job of `matrix`: a build, and the boards that share it."""

    name: str
    boards: list[str]
    toolchain: str
    build_key: str
    cache_key: str
    restore_key: str


class PushedRow(TypedDict):
    """One build of `push`."""

    board: str
    remote: str
    packages: list[str]
