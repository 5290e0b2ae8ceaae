# Arm NN's ONNX parser, and the helpers that libarmnn.so does not export.
project: armnn
repository: https://github.com/ARM-software/armnn
keep: [include/armnnOnnxParser, src/armnnOnnxParser, src/armnnUtils, third-party/fmt]
pins:
  23.08:
    debian: pool/main/a/armnn/armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
    tree_sha256: 1e5c22932c55056d0627319b5022f48fdc5e8ee050a6ff2414d77d0a1339c908
