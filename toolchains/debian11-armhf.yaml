schema: 1
description: Debian 12 cross GCC 12, on the C and C++ libraries of Debian 11
abi: armhf
suite: bookworm
triplet: arm-linux-gnueabihf
gcc: 12
glibc: 2.31
libstdcxx: 3.4.28
packages: [g++-arm-linux-gnueabihf, binutils, ccache, cmake, ninja-build, pkgconf, scons]
target_suite: bullseye
target_packages: [libstdc++-10-dev]
runtime: [libc6, libgcc-s1, libstdc++6]
