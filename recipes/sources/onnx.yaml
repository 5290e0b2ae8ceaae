# The schema of .onnx files.
version: 1.17.0
repository: https://github.com/onnx/onnx
keep: [LICENSE, onnx/onnx.proto]
pins:
  1.17.0:
    debian: pool/main/o/onnx/onnx_1.17.0.orig.tar.gz
    sha256: 8d5e983c36037003615e5a02d36b18fc286541bf52de1a78f6cf9f32005a820e
    tree_sha256: cea3914703d9d48ef74327641e329d4b3165b6661ad5b8f67d600effd9bd159d
