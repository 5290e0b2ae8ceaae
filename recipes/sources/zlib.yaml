# numpy's wheel needs libz.so.1, which is no part of a board's C and C++ runtime.
version: 1.3.1
repository: https://github.com/madler/zlib
keep: [LICENSE, adler32.c, compress.c, crc32.c, crc32.h, deflate.c, deflate.h, gzclose.c, gzguts.h, gzlib.c,
       gzread.c, gzwrite.c, infback.c, inffast.c, inffast.h, inffixed.h, inflate.c, inflate.h, inftrees.c,
       inftrees.h, trees.c, trees.h, uncompr.c, zconf.h, zlib.h, zlib.map, zutil.c, zutil.h]
pins:
  1.3.1:
    debian: pool/main/z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz
    sha256: 60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb
    tree_sha256: 8e742ee6e4b21a744cdbe1f43dcbbc4a6220b684d9e04bee2b5efa6d4abdb054
