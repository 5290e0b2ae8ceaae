schema: 1
description: Any 64-bit Arm board
os: any with glibc 2.17 or later
abi: arm64
cores: {cortex-a53: 1}
features: [neon]
glibc: 2.17
libstdcxx: 3.4.19
page_size: 64 KB
