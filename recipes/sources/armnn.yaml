repository: https://github.com/ARM-software/armnn
keep: [CMakeLists.txt, LICENSE, LICENSES, cmake, delegate, include, profiling, src, third-party]
keep_unpinned: []
pins:
  23.08:
    debian: pool/main/a/armnn/armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
    tree_sha256: 3a7fa7022af954c615fdadfc394c0659cb44d25322142a8e7db71f05baf40a30
