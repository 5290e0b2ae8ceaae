// TF Lite flushes denormals for its own float kernels. This client has none, and the parser route does not
// flush.
#pragma once

namespace ruy {

struct ScopedSuppressDenormals {};

} // namespace ruy
