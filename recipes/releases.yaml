# The releases that belong together. One version is never derived from another.
# The first row is the default.
releases:
  - armnn: 23.08
    compute-library: 24.11
    tensorflow: 2.14.1
    flatbuffers: 23.5.26

# `sha256` pins the archive in Debian's pool. Upstream's archive is packed differently, so it is
# held to `tree_sha256`, the digest of the files under `keep` (see docs/building.md).
sources:
  armnn/23.08:
    debian: pool/main/a/armnn/armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
    upstream: https://github.com/ARM-software/armnn/archive/refs/tags/v23.08.tar.gz
    keep: [CMakeLists.txt, LICENSE, LICENSES, cmake, delegate, include, profiling, src, third-party]
    tree_sha256: 3a7fa7022af954c615fdadfc394c0659cb44d25322142a8e7db71f05baf40a30
  compute-library/24.11:
    debian: pool/main/a/arm-compute-library/arm-compute-library_24.11+dfsg.orig.tar.xz
    sha256: cebdf5dfe8b35007a84e3dfb6794ffe07064d9297bffeb5df0765437bf69c556
    upstream: https://github.com/ARM-software/ComputeLibrary/archive/refs/tags/v24.11.tar.gz
    keep: [LICENSES, SConscript, SConstruct, arm_compute, filedefs.json, filelist.json, include, src, support,
           tests/SConscript, tests/framework/SConscript, utils]
    tree_sha256: 4d4b1fe4aba394d435fcdc024948635d0fcb7e2c63c1b3990b4a25eb3ef82fbd
  flatbuffers/23.5.26:
    debian: pool/main/f/flatbuffers/flatbuffers_23.5.26+dfsg.orig.tar.xz
    sha256: 0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b
    upstream: https://github.com/google/flatbuffers/archive/refs/tags/v23.5.26.tar.gz
    keep: [LICENSE, include, src/util.cpp]
    tree_sha256: 2fa658d060b204c1455c13583fa9aa4cd13a60bfa1a2a53bece87212d0955da5
  tensorflow/2.14.1:
    debian: pool/main/t/tensorflow/tensorflow_2.14.1+dfsg.orig.tar.xz
    sha256: 9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93
    upstream: https://github.com/tensorflow/tensorflow/archive/refs/tags/v2.14.1.tar.gz
    keep: [LICENSE, tensorflow/core/public/version.h, tensorflow/lite/schema/schema_generated.h,
           tensorflow/lite/version.h]
    tree_sha256: fde6a9ae8ebf72f951dfdd0e5a53bf0d2a2594d26b740670ad90cc9fae823bee
