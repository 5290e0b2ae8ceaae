#include "picture.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_BMP
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_ONLY_PNM
#include <stb/stb_image.h>

namespace {

constexpr size_t Channels = 3;

// The source pixels that one target pixel covers along an axis.
struct Span {
    size_t first, end;

    Span(size_t index, size_t targetSize, size_t sourceSize)
        : first(index * sourceSize / targetSize),
          end(std::max(first + 1, (index + 1) * sourceSize / targetSize)) {}
};

} // namespace

Pixels ReadPicture(const std::string& path, unsigned width, unsigned height) {
    int fileWidth = 0;
    int fileHeight = 0;
    const std::unique_ptr<stbi_uc[], decltype(&stbi_image_free)> source(
        stbi_load(path.c_str(), &fileWidth, &fileHeight, nullptr, Channels), stbi_image_free);
    if (!source) {
        throw std::runtime_error("cannot read " + path + ": " + stbi_failure_reason());
    }
    const auto stride = static_cast<size_t>(fileWidth);
    Pixels pixels(width * height * Channels);
    for (size_t index = 0; index < pixels.size(); ++index) {
        const Span rows(index / Channels / width, height, static_cast<size_t>(fileHeight));
        const Span columns(index / Channels % width, width, stride);
        size_t sum = 0;
        for (size_t row = rows.first; row < rows.end; ++row) {
            for (size_t column = columns.first; column < columns.end; ++column) {
                sum += source[(row * stride + column) * Channels + index % Channels];
            }
        }
        pixels[index] =
            static_cast<std::uint8_t>(sum / ((rows.end - rows.first) * (columns.end - columns.first)));
    }
    return pixels;
}
