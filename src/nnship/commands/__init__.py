"""The invoke tasks. They parse flags, call one workflow, and print."""
