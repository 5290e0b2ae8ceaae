schema: 1
extends: _pi-os-12-armhf
description: Raspberry Pi 4, 32-bit
cores: {cortex-a72: 4}
features: [neon, crc]
