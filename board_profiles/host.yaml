schema: 1
description: An x86-64 desktop, for development
os: Debian 12, Ubuntu 24.04 or newer
abi: amd64
cores: {x86-64: 1}
features: []
glibc: 2.36
libstdcxx: 3.4.30
backends: [CpuRef]
