schema: 1
extends: _pi-os-12-arm64
os: Raspberry Pi OS 12, 32-bit
abi: armhf
