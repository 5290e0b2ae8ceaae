schema: 1
extends: _pi-os-12-arm64
description: Raspberry Pi 5
cores: {cortex-a76: 4}
features: [neon, crc, crypto, lse, fp16, dotprod]
page_size: 16 KB
