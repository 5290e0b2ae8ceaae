"""The Engine seam: running a command in a toolchain."""
