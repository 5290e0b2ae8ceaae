"""The Device seam: running commands and moving files on a board or its emulator."""
