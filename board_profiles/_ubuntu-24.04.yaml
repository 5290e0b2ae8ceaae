schema: 1
os: Ubuntu 24.04
abi: arm64
glibc: 2.39
libstdcxx: 3.4.33
python: 3.12
