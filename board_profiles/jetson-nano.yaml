schema: 1
description: NVIDIA Jetson Nano
os: Ubuntu 18.04
abi: arm64
cores: {cortex-a57: 4}
features: [neon, crc, crypto]
glibc: 2.27
libstdcxx: 3.4.25
python: 3.6
