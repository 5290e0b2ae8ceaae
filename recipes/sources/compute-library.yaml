repository: https://github.com/ARM-software/ComputeLibrary
keep: [LICENSES, SConscript, SConstruct, arm_compute, filedefs.json, filelist.json, include, src, support,
       tests/SConscript, tests/framework/SConscript, utils]
keep_unpinned: [LICENSE, third_party]
pins:
  24.11:
    debian: pool/main/a/arm-compute-library/arm-compute-library_24.11+dfsg.orig.tar.xz
    sha256: cebdf5dfe8b35007a84e3dfb6794ffe07064d9297bffeb5df0765437bf69c556
    tree_sha256: 4d4b1fe4aba394d435fcdc024948635d0fcb7e2c63c1b3990b4a25eb3ef82fbd
