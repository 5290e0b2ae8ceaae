schema: 1
extends: _pi-os-12-armhf
description: Raspberry Pi 3, 32-bit
cores: {cortex-a53: 4}
features: [neon, crc]
