// TF Lite fingerprints models only to name its cache files, which this client never turns on.
#pragma once

#include <cstdint>
#include <string_view>

namespace util {

inline std::uint64_t Fingerprint64(const char* bytes, std::size_t length) {
    return std::hash<std::string_view>()({bytes, length});
}

} // namespace util
