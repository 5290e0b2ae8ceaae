schema: 1
description: Debian 13 cross GCC 14
abi: armhf
suite: trixie
triplet: arm-linux-gnueabihf
gcc: 14
glibc: 2.41
libstdcxx: 3.4.33
packages: [g++-arm-linux-gnueabihf, binutils, ccache, cmake, ninja-build, pkgconf, scons]
runtime: [libc6, libgcc-s1, libstdc++6]
