// The hash that FarmHash calls Fingerprint64. LSH_PROJECTION's answers are defined by it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nnship::nnapi {

uint64_t Fingerprint(const uint8_t* bytes, size_t length);

} // namespace nnship::nnapi
