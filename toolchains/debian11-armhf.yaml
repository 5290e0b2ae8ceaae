schema: 1
description: Debian 11 cross GCC 10
abi: armhf
suite: bullseye
triplet: arm-linux-gnueabihf
gcc: 10
glibc: 2.31
libstdcxx: 3.4.28
packages: [g++-arm-linux-gnueabihf, binutils, ccache, cmake, ninja-build, pkgconf, scons]
runtime: [libc6, libgcc-s1, libstdc++6]
