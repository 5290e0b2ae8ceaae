schema: 1
description: Debian 11 cross GCC 10
abi: arm64
suite: bullseye
triplet: aarch64-linux-gnu
gcc: 10
glibc: 2.31
libstdcxx: 3.4.28
packages: [g++-aarch64-linux-gnu, binutils, ccache, cmake, ninja-build, pkgconf, scons]
runtime: [libc6, libgcc-s1, libstdc++6]
