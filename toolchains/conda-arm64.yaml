schema: 1
description: conda-forge's cross GCC 14, on the C library of CentOS 7
abi: arm64
suite: bookworm
triplet: aarch64-conda-linux-gnu
gcc: 14
glibc: 2.17
libstdcxx: 3.4.33
packages: [binutils, ccache, cmake, ninja-build, pkgconf, scons]
# The emulator runs programs against the sysroot package.
conda: [gxx_impl_linux-aarch64=14.3.0, binutils_impl_linux-aarch64=2.45.1, sysroot_linux-aarch64=2.17]
