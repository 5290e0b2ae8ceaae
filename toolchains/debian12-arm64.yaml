schema: 1
description: Debian 12 cross GCC 12
abi: arm64
suite: bookworm
triplet: aarch64-linux-gnu
gcc: 12
# The newest symbol versions that its programs can need.
glibc: 2.36
libstdcxx: 3.4.30
# binutils is there because SCons looks for a native ar before it will describe a cross build.
packages: [g++-aarch64-linux-gnu, binutils, ccache, cmake, ninja-build, pkgconf, scons]
# What the emulator runs programs against.
runtime: [libc6, libgcc-s1, libstdc++6]
