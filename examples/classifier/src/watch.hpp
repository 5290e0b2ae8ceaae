#pragma once

#include <functional>
#include <string>

// Calls `arrived` with the path of each file that is written or moved into the folder. It never returns.
[[noreturn]] void Watch(const std::string& folder, const std::function<void(const std::string&)>& arrived);
