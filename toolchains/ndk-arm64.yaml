schema: 1
description: the clang of the user's Android NDK
abi: android-arm64
suite: bookworm
triplet: aarch64-linux-android
packages: [binutils, ccache, cmake, ninja-build, pkgconf, scons]
