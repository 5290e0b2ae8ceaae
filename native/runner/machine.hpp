// The board's cores, clocks and temperature, as sysfs tells them.
#pragma once

#include "json.hpp"

#include <string>
#include <vector>

namespace nnship {

// Pins this process to "big", "all" or a list such as "0,4-7", and returns the cores.
std::vector<unsigned> Pin(const std::string& wanted, const std::string& sysfs);

// What the board does not report is null.
Json Conditions(const std::vector<unsigned>& cpus, const std::string& sysfs);

} // namespace nnship
