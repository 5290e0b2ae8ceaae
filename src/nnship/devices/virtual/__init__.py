"""The virtual board: Debian for arm64 under qemu-system."""
