schema: 1
os: Debian 12
abi: arm64
glibc: 2.36
libstdcxx: 3.4.30
python: 3.11
