schema: 1
extends: _pi-os-12-armhf
description: Raspberry Pi 5, 32-bit
cores: {cortex-a76: 4}
features: [neon, crc]
page_size: 16 KB
