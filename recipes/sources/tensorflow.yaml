# What the TF Lite parser needs: the schema, and the version.
repository: https://github.com/tensorflow/tensorflow
keep: [LICENSE, tensorflow/core/public/version.h, tensorflow/lite/schema/schema_generated.h,
       tensorflow/lite/version.h]
# Later releases keep the schema here, and a header that includes it in the old place.
keep_unpinned: [tensorflow/compiler/mlir/lite/schema/schema_generated.h]
pins:
  2.14.1:
    debian: pool/main/t/tensorflow/tensorflow_2.14.1+dfsg.orig.tar.xz
    sha256: 9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93
    tree_sha256: fde6a9ae8ebf72f951dfdd0e5a53bf0d2a2594d26b740670ad90cc9fae823bee
