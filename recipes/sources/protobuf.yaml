# The C++ runtime. The onnx recipe refuses a protoc of any other version.
version: 3.21.12
repository: https://github.com/protocolbuffers/protobuf
keep: [LICENSE, src/google/protobuf]
pins:
  3.21.12:
    debian: pool/main/p/protobuf/protobuf_3.21.12.orig.tar.gz
    sha256: 930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53
    tree_sha256: d14b14aeb285adb10652db1eeb609afe19532d3195254abe04858d5e0efc2dac
