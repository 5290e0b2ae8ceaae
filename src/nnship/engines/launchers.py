"""The scripts that give a sysroot or an NDK the tool names of every other toolchain."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from nnship.abi import Abi
from nnship.plan.ndk import LLVM
from nnship.plan.sysroots import library_folders
from nnship.plan.toolchains import Toolchain

_CLANG_FOR = {"gcc": "clang", "clang": "clang", "g++": "clang++", "clang++": "clang++"}
_LLVM_TOOLS = ("ar", "ranlib", "nm", "objcopy", "strip", "readelf")


def ndk_launchers(toolchain: Toolchain) -> dict[str, str]:
    tools, target = Path(toolchain.ndk, LLVM, "bin"), f"--target={toolchain.triplet}{toolchain.android_api}"
    compilers = {name: _script([str(tools / clang), target]) for name, clang in _CLANG_FOR.items()}
    others = {name: _script([str(tools / f"llvm-{name}")]) for name in _LLVM_TOOLS}
    return {toolchain.tool(name): script for name, script in (compilers | others).items()}


def sysroot_launcher(
    toolchain: Toolchain, sysroot: Path, compiler: str, own_headers: Sequence[str], first: Sequence[str] = ()
) -> str:
    """A script that runs the compiler on a sysroot. With --sysroot alone, Debian's finds its own C library first."""
    headers = ["usr/local/include", f"usr/include/{Abi(toolchain.abi).spec.triplet}", "usr/include"]
    libraries = [str(sysroot / name) for name in library_folders(toolchain.abi) if (sysroot / name).is_dir()]
    flags = [f"--sysroot={sysroot}", f"-ffile-prefix-map={sysroot}=", "-nostdinc"]
    flags += [f"-idirafter{folder}" for folder in (*own_headers, *(sysroot / name for name in headers))]
    flags += [f"-B{folder}/" for folder in libraries]
    return _script(
        [compiler, *first, *flags], [word for folder in libraries for word in ("-Xlinker", f"-rpath-link={folder}")]
    )


def _script(before: Sequence[str], after: Sequence[str] = ()) -> str:
    return f'#!/bin/sh\nexec {shlex.join(before)} "$@" {shlex.join(after)}'.rstrip() + "\n"
