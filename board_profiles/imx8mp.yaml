schema: 1
description: NXP i.MX 8M Plus
# Yocto images differ: `probe` reads yours.
os: Yocto 5.0
abi: arm64
cores: {cortex-a53: 4}
features: [neon, crc, crypto]
glibc: 2.39
libstdcxx: 3.4.32
