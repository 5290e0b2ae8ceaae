schema: 1
os: Ubuntu 20.04
abi: arm64
glibc: 2.31
libstdcxx: 3.4.28
python: 3.8
