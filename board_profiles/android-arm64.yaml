schema: 1
description: Any 64-bit Android device
os: Android 10 or newer
abi: android-arm64
android_api: 29
cores: {cortex-a53: 1}
features: [neon]
page_size: 16 KB
backends: [GpuAcc, CpuAcc, CpuRef]
