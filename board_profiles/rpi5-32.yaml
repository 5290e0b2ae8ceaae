schema: 1
extends: _pi-os-12-armhf
description: Raspberry Pi 5, 32-bit
cores: {cortex-a76: 4}
features: [neon, crc]
# The 32-bit OS uses a kernel with 4 KB pages, which Debian's armhf libraries need.
