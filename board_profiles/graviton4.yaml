schema: 1
extends: graviton2
description: AWS Graviton4
cores: {neoverse-v2: 4}
features: [neon, crc, crypto, lse, fp16, dotprod, bf16, i8mm, sve, sve2]
