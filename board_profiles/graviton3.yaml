schema: 1
extends: graviton2
description: AWS Graviton3
cores: {neoverse-v1: 4}
features: [neon, crc, crypto, lse, fp16, dotprod, bf16, i8mm, sve]
