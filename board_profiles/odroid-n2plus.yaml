schema: 1
extends: _ubuntu-20.04
description: ODROID-N2+, S922X
cores: {cortex-a53: 2, cortex-a73: 4}
features: [neon, crc, crypto]
# The Mali-G52 needs the vendor's driver.
backends: [GpuAcc, CpuAcc, CpuRef]
