schema: 1
description: Debian 12 cross GCC 12
abi: armhf
suite: bookworm
triplet: arm-linux-gnueabihf
gcc: 12
glibc: 2.36
libstdcxx: 3.4.30
packages: [g++-arm-linux-gnueabihf, binutils, ccache, cmake, ninja-build, pkgconf, scons]
runtime: [libc6, libgcc-s1, libstdc++6]
