schema: 1
extends: _ubuntu-24.04
description: AWS Graviton2
cores: {neoverse-n1: 4}
features: [neon, crc, crypto, lse, fp16, dotprod]
