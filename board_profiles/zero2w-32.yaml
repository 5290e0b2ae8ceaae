schema: 1
extends: _pi-os-12-armhf
description: Raspberry Pi Zero 2 W, 32-bit
cores: {cortex-a53: 4}
features: [neon, crc]
