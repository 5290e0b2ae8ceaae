repository: https://github.com/google/flatbuffers
keep: [LICENSE, include, src/util.cpp]
keep_unpinned: [LICENSE.txt]
pins:
  23.5.26:
    debian: pool/main/f/flatbuffers/flatbuffers_23.5.26+dfsg.orig.tar.xz
    sha256: 0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b
    tree_sha256: 2fa658d060b204c1455c13583fa9aa4cd13a60bfa1a2a53bece87212d0955da5
