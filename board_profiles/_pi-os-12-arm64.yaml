schema: 1
os: Raspberry Pi OS 12, 64-bit
abi: arm64
glibc: 2.36
libstdcxx: 3.4.30
page_size: 4 KB
backends: [CpuAcc, CpuRef]
python: 3.11
