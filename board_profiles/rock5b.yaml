schema: 1
extends: _debian-12
description: Radxa ROCK 5B, RK3588
cores: {cortex-a55: 4, cortex-a76: 4}
features: [neon, crc, crypto, lse, fp16, dotprod]
# The Mali-G610 needs libmali; Panthor has no OpenCL that Compute Library can use.
backends: [GpuAcc, CpuAcc, CpuRef]
