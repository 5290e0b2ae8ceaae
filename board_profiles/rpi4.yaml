schema: 1
extends: _pi-os-12-arm64
description: Raspberry Pi 4
cores: {cortex-a72: 4}
features: [neon, crc]
