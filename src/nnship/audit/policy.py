"""What a board of each ABI provides."""

from dataclasses import dataclass

# The C and C++ runtime. Any other library must come along, or be declared as provided.
SYSTEM_LIBRARIES = frozenset(
    {
        *("ld-linux-aarch64.so.1", "ld-linux-armhf.so.3", "libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"),
        *("librt.so.1", "libutil.so.1", "libresolv.so.2", "libanl.so.1", "libgcc_s.so.1", "libstdc++.so.6"),
        "ld-linux-x86-64.so.2",
    }
)
# Those of the NDK's stable libraries that a bundle could need.
_ANDROID_LIBRARIES = frozenset(
    f"lib{name}.so" for name in ("c", "m", "dl", "log", "z", "android", "EGL", "GLESv2", "GLESv3", "vulkan")
)


@dataclass(frozen=True)
class Abi:
    machine: str
    interpreter: str
    triplet: str
    libraries: frozenset[str] = SYSTEM_LIBRARIES


ABIS = {
    "arm64": Abi("AArch64", "/lib/ld-linux-aarch64.so.1", "aarch64-linux-gnu"),
    "armhf": Abi("32-bit Arm", "/lib/ld-linux-armhf.so.3", "arm-linux-gnueabihf"),
    "amd64": Abi("x86-64", "/lib64/ld-linux-x86-64.so.2", "x86_64-linux-gnu"),
    "android-arm64": Abi("AArch64", "/system/bin/linker64", "aarch64-linux-android", _ANDROID_LIBRARIES),
}

SYSTEM_FOLDERS = ("/lib", "/usr/lib", "/lib64", "/usr/lib64", "/usr/local/lib")
# Version names without a number, and the glibc that brought each.
NAMED_GLIBC_VERSIONS = {"ABI_DT_RELR": "2.36"}
