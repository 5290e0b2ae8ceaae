"""Results as records, and as files for people and tools."""
