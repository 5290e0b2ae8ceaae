# ExecuteNetwork, with the private headers that it includes.
project: armnn
repository: https://github.com/ARM-software/armnn
keep: [src/armnn/AsyncExecutionCallback.hpp, src/armnnUtils, tests/ExecuteNetwork, tests/NetworkExecutionUtils,
       third-party/cxxopts, third-party/fmt, third-party/half]
pins:
  23.08:
    debian: pool/main/a/armnn/armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
    tree_sha256: 42c375dec31f860144700ff46553f20cd052b280a12eb44ad114c23dd26e22d5
