schema: 1
description: Debian 12 GCC 12 for x86-64
abi: amd64
suite: bookworm
triplet: x86_64-linux-gnu
gcc: 12
# The newest symbol versions that its programs can need.
glibc: 2.36
libstdcxx: 3.4.30
packages: [g++-x86-64-linux-gnu, binutils, ccache, cmake, ninja-build, pkgconf, scons]
# Its programs run on the desktop itself, which must have these.
runtime: [libc6, libgcc-s1, libstdc++6]
