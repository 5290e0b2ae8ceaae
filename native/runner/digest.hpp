// A short name for some text and files. It is FNV-1a, which keeps accidents apart and nothing more.
#pragma once

#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>

namespace nnship {

class Digest {
public:
    Digest& Add(const std::string& text) {
        for (const char byte : text) {
            Add(byte);
        }
        return *this;
    }

    Digest& AddFile(const std::string& path, size_t most = SIZE_MAX) {
        std::ifstream file(path, std::ios::binary);
        for (std::istreambuf_iterator<char> byte(file), end; byte != end && most > 0; ++byte, --most) {
            Add(*byte);
        }
        return *this;
    }

    std::string Text() const { return std::to_string(m_Value); }

private:
    void Add(char byte) { m_Value = (m_Value ^ static_cast<unsigned char>(byte)) * 0x100000001b3U; }

    uint64_t m_Value = 0xcbf29ce484222325U;
};

} // namespace nnship
