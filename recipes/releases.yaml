# The releases that belong together. One version is never derived from another.
# The first row is the default. sources/ says where each project's files come from.
releases:
  - {armnn: 23.08, compute-library: 24.11, tensorflow: 2.14.1, flatbuffers: 23.5.26}
