# The serializer and deserializer, with the private headers that they include.
project: armnn
repository: https://github.com/ARM-software/armnn
keep: [include/armnnDeserializer, include/armnnSerializer, src/armnnDeserializer, src/armnnSerializer, src/armnnUtils,
       third-party/fmt, third-party/half]
pins:
  23.08:
    debian: pool/main/a/armnn/armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
    tree_sha256: 0801fef367f85f708d8915941e875998ccdb3a8cff3a08cd57565d6a168a37e3
