schema: 1
description: Any 32-bit Arm board with NEON
os: Debian 11, Ubuntu 20.04 or newer
abi: armhf
cores: {cortex-a9: 1}
features: [neon]
glibc: 2.31
libstdcxx: 3.4.28
