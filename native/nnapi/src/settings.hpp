// The NNSHIP_NNAPI_* environment variables.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace nnship::nnapi {

inline std::string Setting(const char* name) {
    const char* value = secure_getenv((std::string("NNSHIP_NNAPI_") + name).c_str());
    return value != nullptr ? value : "";
}

inline std::vector<std::string> ListSetting(const char* name, char separator) {
    const std::string text = Setting(name);
    std::vector<std::string> items;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find(separator, start), text.size());
        if (end > start) {
            items.push_back(text.substr(start, end - start));
        }
    }
    return items;
}

} // namespace nnship::nnapi
