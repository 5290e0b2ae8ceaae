schema: 1
description: Debian 13 cross GCC 14
abi: arm64
suite: trixie
triplet: aarch64-linux-gnu
gcc: 14
glibc: 2.41
libstdcxx: 3.4.33
packages: [g++-aarch64-linux-gnu, binutils, ccache, cmake, ninja-build, pkgconf, scons]
runtime: [libc6, libgcc-s1, libstdc++6]
