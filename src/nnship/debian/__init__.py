"""Debian's archive, as the source of compilers, emulators and C runtimes."""
