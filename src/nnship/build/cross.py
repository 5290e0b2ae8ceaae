"""The CMake toolchain file for a toolchain."""

from nnship.boards.profile import ANDROID
from nnship.engines.sysroot_copy import sysroot_folder
from nnship.plan.sysroots import MULTIARCH
from nnship.plan.toolchains import Toolchain

_PROCESSORS = {"arm64": "aarch64", ANDROID: "aarch64", "armhf": "armv7", "amd64": "x86_64"}


def cmake_toolchain(toolchain: Toolchain) -> str:
    """The compilers are named without a path: an engine puts them on PATH, with any sysroot built in."""
    settings = {
        "CMAKE_SYSTEM_NAME": "Android" if toolchain.abi == ANDROID else "Linux",
        "CMAKE_SYSTEM_PROCESSOR": _PROCESSORS[toolchain.abi],
        "CMAKE_C_COMPILER": toolchain.tool("gcc"),
        "CMAKE_CXX_COMPILER": toolchain.tool("g++"),
    }
    if toolchain.abi == ANDROID:
        # With version 1, CMake leaves the compilers alone rather than look for an NDK itself.
        settings |= {"CMAKE_SYSTEM_VERSION": "1", "CMAKE_ANDROID_ARCH_ABI": "arm64-v8a"}
    lines = [f"set({name} {value})" for name, value in settings.items()]
    if toolchain.sysroot:
        lines.append(f"list(APPEND CMAKE_FIND_ROOT_PATH [==[{sysroot_folder(toolchain)}]==])")
        lines.append(f"set(CMAKE_LIBRARY_ARCHITECTURE {MULTIARCH[toolchain.abi]})")
    return "\n".join([*lines, "set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)"]) + "\n"
