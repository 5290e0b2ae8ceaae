#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Rows from the top, with red, green and blue for each pixel.
using Pixels = std::vector<std::uint8_t>;

// Reads a JPEG, PNG, BMP or binary PPM file, and scales it to the given size.
Pixels ReadPicture(const std::string& path, unsigned width, unsigned height);
