"""The user's own CMake project, cross-compiled against a bundle."""
