# PyArmNN's Python files and SWIG interfaces.
project: armnn
repository: https://github.com/ARM-software/armnn
keep: [python/pyarmnn/LICENSE, python/pyarmnn/src]
pins:
  23.08:
    debian: pool/main/a/armnn/armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
    tree_sha256: a0189e39664970b0f13e394fdb3896c3095a1a34bad61ceb91e4d343cac75b5c
