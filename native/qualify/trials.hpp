// The trials. Each prints JSON objects, one a line, and nnship judges them.
#pragma once

#include "cases.hpp"
#include "json.hpp"

#include <functional>
#include <sys/types.h>

namespace nnship {

void Print(std::initializer_list<std::pair<const char*, Json>> fields);
std::vector<std::string> Hex(const Tensors& tensors);
// The runtime starts threads, so only children use it. A child dies with its parent.
pid_t StartChild(const std::function<void()>& work);
// As a shell gives it: 128 + n after signal n.
int ExitCodeOf(pid_t child);

// Lists the devices, and runs each case on each device that takes it, then on all of them together.
void Cover(const std::vector<Case>& cases);

// Threads share one compilation and one memory object, until both the count and the time are reached.
void Stress(const Case& source, unsigned threads, uint64_t executions, unsigned seconds);

// Kills a process in mid-execution, then answers from a new one.
void Recover(const Case& source, unsigned rounds);

} // namespace nnship
