schema: 1
extends: _pi-os-12-arm64
description: Raspberry Pi 3
cores: {cortex-a53: 4}
features: [neon, crc]
