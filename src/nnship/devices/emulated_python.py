"""A Python for the emulator, in the cache: Debian's where a release has that version, and else conda-forge's."""

from pathlib import Path

from nnship import versions
from nnship.abi import LINUX_ABIS
from nnship.boards.profile import Profile
from nnship.boards.systems import DEBIAN_SUITES
from nnship.cache import Area, cached_folder
from nnship.devices import emulator_files
from nnship.engines import conda
from nnship.engines.packages import DebianPackages
from nnship.errors import InputError
from nnship.plan.toolchains import choose_toolchain
from nnship.progress import Progress

_SUITE_WITH = {system.python: suite for suite, system in DEBIAN_SUITES.items()}


def can_emulate_python(board: Profile) -> bool:
    """Whether Debian has the board's Python. conda-forge may or may not have another version."""
    return board.python in _SUITE_WITH and board.abi in LINUX_ABIS


def python_folder(board: Profile) -> Path:
    return Area.EMULATOR.path(f"python-{board.python}-{board.abi}")


def python_command(board: Profile, purpose: str, progress: Progress) -> tuple[str, ...]:
    if not can_emulate_python(board) and not board.abi.spec.conda_platform:
        raise InputError(
            f"{purpose} needs Python {board.python}, which the emulator lacks for {board.abi}",
            "run it on the board, with --device",
        )

    def install(folder: Path) -> None:
        with progress.step(f"Installing Python {board.python} for the emulator"):
            (_install_debians if board.python in _SUITE_WITH else _install_conda_forges)(board, folder)

    root = cached_folder(python_folder(board), install, progress)
    # Compiling numpy's modules again on every start would take most of an emulated run.
    options = ("-I", "-X", f"pycache_prefix={root / 'bytecode'}")
    if board.python not in _SUITE_WITH:
        return (str(root / "bin" / f"python{board.python}"), *options)
    # Python and the bundle's libraries share one process, so it gets the newer of their C libraries.
    roots, toolchain = [root], choose_toolchain(board)
    if not versions.at_most(toolchain.glibc, DEBIAN_SUITES[_SUITE_WITH[board.python]].glibc):
        roots.insert(0, emulator_files.runtime(toolchain, progress))
    tops = (
        f"lib/{board.abi.spec.triplet}",
        f"usr/lib/{board.abi.spec.triplet}",
        "lib",
        "usr/lib",
        "lib64",
        "usr/lib64",
    )
    folders = [each / top for each in roots for top in tops if (each / top).is_dir()]
    loader = next(path for folder in folders for path in folder.glob("ld-linux*"))
    program = root / "usr/bin" / f"python{board.python}"
    return (str(loader), "--library-path", ":".join(map(str, folders)), str(program), *options)


def _install_debians(board: Profile, folder: Path) -> None:
    names = [f"python{board.python}", "libstdc++6"]
    packages = DebianPackages(
        _SUITE_WITH[board.python], names, board.abi, keep=lambda path: "/gconv/" not in path and "/perl" not in path
    )
    packages.unpack(folder)


def _install_conda_forges(board: Profile, folder: Path) -> None:
    conda.install([f"python {board.python}.* *cpython"], folder, python_folder(board), board)
