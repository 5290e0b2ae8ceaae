"""A bundle's manifest.json."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict


class ProfileJson(TypedDict):
    """A board profile's settings. Those that hold paths keep only the last part."""

    name: str
    cores: dict[str, int]
    features: Sequence[str]
    abi: str
    glibc: str
    libstdcxx: str
    page_size: int
    backends: Sequence[str]
    description: str
    os: str
    toolchain: str
    armnn: str
    compute_library: str
    components: Sequence[str]
    plugins: Sequence[str]
    gles: bool
    python: str
    sve: bool
    android_api: int
    build_type: str
    compiler_flags: Sequence[str]
    linker_flags: Sequence[str]
    armnn_options: Sequence[str]
    compute_library_options: Sequence[str]
    sysroot: str
    ndk: str
    armnn_source: str
    compute_library_source: str
    armnn_patches: Sequence[str]
    compute_library_patches: Sequence[str]
    extra_backends: dict[str, str]
    unpatched: NotRequired[bool]


class ToolchainJson(TypedDict, total=False):
    """A toolchain's settings. A manifest leaves out those that are empty."""

    name: str
    description: str
    abi: str
    suite: str
    triplet: str
    gcc: int
    glibc: str
    libstdcxx: str
    packages: Sequence[str]
    runtime: Sequence[str]
    conda: Sequence[str]
    target_suite: str
    target_packages: Sequence[str]
    sysroot_key: str
    ndk_revision: str
    android_api: int


class SourceIdentity(TypedDict):
    """Which files of an upstream project were built."""

    version: str
    tree_sha256: str | None
    commit: NotRequired[str]
    checkout: NotRequired[bool]
    changes: NotRequired[str]  # the digest of the user's checkout, patches and backends
    series: NotRequired[str]  # the digest of nnship's own patches


class PatchEntry(TypedDict):
    """One of nnship's own patches."""

    name: str
    subject: str
    applied: bool | None  # None where the user's checkout or patches decide, and no build has read them yet


class BuildInputs(TypedDict):
    """What a plan gives the recipes."""

    toolchain: ToolchainJson
    compiler_flags: list[str]
    linker_flags: list[str]
    options: dict[str, list[str]]  # by package
    package_flags: dict[str, list[str]]
    sources: dict[str, SourceIdentity]
    components: list[str]
    batch: bool


class FileEntry(TypedDict, total=False):
    """One file of a bundle. A symbolic link has only `link`, and any other file has the rest."""

    sha256: str
    size: int
    executable: bool
    link: str


class ApplicationEntry(TypedDict):
    """The user's application. Only a manifest lists its files; a release's record does not."""

    name: str
    health: str
    restart: str
    timeout: int
    provided: Sequence[str]
    files: NotRequired[list[str]]


class Runtime(TypedDict):
    """The part of a manifest that says what a board gets."""

    board: ProfileJson
    files: dict[str, FileEntry]  # by path in the bundle


class Manifest(Runtime, BuildInputs):
    """What a bundle was built from, and the hash of each of its files."""

    kind: str
    schema: int
    nnship: str
    build_key: str
    versions: dict[str, str]  # by source
    compiler: str | None
    patches: NotRequired[dict[str, list[PatchEntry]]]  # by project
    application: NotRequired[ApplicationEntry]
