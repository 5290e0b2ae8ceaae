# Wheels for a board's Python, by file name, with their SHA-256. The first of a project that fits the board is used.
# numpy stays below 2 wherever tflite-runtime is used, which was compiled against numpy 1.
wheels:
  numpy-1.24.4-cp38-cp38-manylinux_2_17_aarch64.manylinux2014_aarch64.whl:
    a5425b114831d1e77e4b5d812b69d11d962e104095a5b9c3b641a218abcc050e
  numpy-1.26.4-cp310-cp310-manylinux_2_17_aarch64.manylinux2014_aarch64.whl:
    d209d8969599b27ad20994c8e41936ee0964e6da07478d6c35016bc386b66ad4
  numpy-1.26.4-cp311-cp311-manylinux_2_17_aarch64.manylinux2014_aarch64.whl:
    7ab55401287bfec946ced39700c053796e7cc0e3acbef09993a9ad2adba6ca6e
  numpy-1.26.4-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl:
    666dbfb6ec68962c033a450943ded891bed2d54e6755e35e5835d63f4f6931d5
  numpy-1.26.4-cp312-cp312-manylinux_2_17_aarch64.manylinux2014_aarch64.whl:
    9fad7dcb1aac3c7f0584a5a8133e3a43eeb2fe127f47e3632d43d677c66c102b
  numpy-1.26.4-cp39-cp39-manylinux_2_17_aarch64.manylinux2014_aarch64.whl:
    d5241e0a80d808d70546c697135da2c613f30e28251ff8307eb72ba696945764
  numpy-2.2.6-cp313-cp313-manylinux_2_17_aarch64.manylinux2014_aarch64.whl:
    f92729c95468a2f4f15e9bb94c432a9229d0d50de67304399627a943201baa2f
  tflite_runtime-2.14.0-cp310-cp310-manylinux_2_34_aarch64.whl:
    d38c6885f5e9673c11a61ccec5cad7c032ab97340718d26b17794137f398b780
  tflite_runtime-2.14.0-cp311-cp311-manylinux2014_x86_64.whl:
    195ab752e7e57329a68e54dd3dd5439fad888b9bff1be0f0dc042a3237a90e4d
  tflite_runtime-2.14.0-cp311-cp311-manylinux_2_34_aarch64.whl:
    ce9fa5d770a9725c746dcbf6f59f3178233b3759f09982e8b2db8d2234c333b0
  tflite_runtime-2.13.0-cp38-cp38-manylinux2014_aarch64.whl:
    882ed422b54257ac4bb305e9f88c9fd64bee6fb4176f12de86ad3bd14056fc9c
  tflite_runtime-2.13.0-cp39-cp39-manylinux2014_aarch64.whl:
    fd26f5070a2c9006d5bcb382d8ab6bb9f9e526cc748872a31d42d8a83ee483f4
  ai_edge_litert-2.4.1-cp312-cp312-manylinux_2_27_aarch64.whl:
    27e7758ff1f233a38f45919bd1f628f6ff34ca43b4ff9e513f31a0e7f114f2e6
  ai_edge_litert-2.4.1-cp313-cp313-manylinux_2_27_aarch64.whl:
    ba60ba4983693f8b987dd265bc79c08c38f8212cfb79334d5ed4ca425054a7c0
  ai_edge_litert-2.4.1-cp310-cp310-manylinux_2_27_aarch64.whl:
    6e3eb991354f63634b97b0252571748467f5c5f973aed4f9780da5b0da600347
  ai_edge_litert-2.4.1-cp311-cp311-manylinux_2_27_aarch64.whl:
    7f6ee881bf23762b383303c43c87e3beafa3614be827a637b1c8e1b43c06974a
  ai_edge_litert-2.4.1-cp311-cp311-manylinux_2_27_x86_64.whl:
    959d893e031072c6eb24bbab139c894ab942bb6c98e689232eaf580dbab868d0
  ai_edge_litert-2.1.0-cp39-cp39-manylinux_2_27_aarch64.whl:
    a9ede3c293151a74adfa12bac8b8ce87ec01dc586ec3cea122ac714650c841bf
  # Only its C library is used, so one Python's wheel serves every board.
  onnxruntime-1.32.0-cp311-cp311-manylinux_2_28_aarch64.whl:
    2303372a85299b6757b0e11e1cbf13e410ddf7e10c37f4b37e99d1c90e7daf7c
  onnxruntime-1.32.0-cp311-cp311-manylinux_2_28_x86_64.whl:
    5a34fc4dfeb5a7b4a74c95dcba1e773d722abda720b474edf1b0c419dc6d163d
# What a wheel's files need, which is often not what its name says. A test audits the files against this.
needs:
  numpy-2.2.6-*: {libstdcxx: "3.4"}
  onnxruntime-1.32.0-*: {glibc: "2.28", libstdcxx: "3.4.22"}
  tflite_runtime-*_aarch64.whl: {glibc: "2.27"}
  tflite_runtime-2.14.0-*_x86_64.whl: {glibc: "2.29", libstdcxx: "3.4.22"}
  ai_edge_litert-2.4.1-*_aarch64.whl: {glibc: "2.34", libstdcxx: "3.4.30"}
  ai_edge_litert-2.4.1-*_x86_64.whl: {glibc: "2.27", libstdcxx: "3.4.22"}
  ai_edge_litert-2.1.0-*_aarch64.whl: {glibc: "2.30", libstdcxx: "3.4.26"}
