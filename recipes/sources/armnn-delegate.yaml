# Arm NN's classic TF Lite delegate.
project: armnn
repository: https://github.com/ARM-software/armnn
keep: [delegate/classic, delegate/common, third-party/fmt]
pins:
  23.08:
    debian: pool/main/a/armnn/armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
    tree_sha256: fd8ba161eee213a941d11e3303d2659081484df1636ae9ac6373db7dfd1c123e
