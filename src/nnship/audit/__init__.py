"""Whether binaries will load on a board. Files are read, never run."""
