// The entries of a folder.
#pragma once

#include <algorithm>
#include <dirent.h>
#include <filesystem>
#include <memory>
#include <vector>

namespace nnship {

// Sorted, without hidden ones, and none if the folder cannot be read. Not directory_iterator: that holds a
// shared_ptr, which 32-bit Raspberry Pi OS's libstdc++ lays out differently.
inline std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> entries;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
    while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
        if (entry->d_name[0] != '.') {
            entries.push_back(folder / entry->d_name);
        }
    }
    std::sort(entries.begin(), entries.end());
    return entries;
}

} // namespace nnship
