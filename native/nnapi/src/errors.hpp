// Failures travel as exceptions, and become NNAPI's codes at the C boundary.
#pragma once

#include <android/NeuralNetworksTypes.h>

#include <stdexcept>
#include <string>

namespace nnship::nnapi {

struct Error : std::runtime_error {
    Error(int result, const std::string& message) : std::runtime_error(message), code(result) {}
    int code;
};

// Valid NNAPI that cannot run here.
struct Unsupported : std::runtime_error {
    using std::runtime_error::runtime_error;
};

void Require(bool condition, const char* message, int code = ANEURALNETWORKS_BAD_DATA);
void RequireState(bool condition, const char* message);
void RequireSupport(bool condition, const char* message);

template <typename... Pointees> void NotNull(Pointees*... pointers) {
    Require((... && (pointers != nullptr)), "an argument is NULL", ANEURALNETWORKS_UNEXPECTED_NULL);
}

enum class Level { Warning, Info };
void Log(Level level, const std::string& message);

std::string& LastError();

// Logs the exception in flight, and returns its code.
int ReportCurrentException(const char* function) noexcept;

template <typename Work> int Guard(const char* function, Work work) noexcept {
    try {
        work();
        return ANEURALNETWORKS_NO_ERROR;
    } catch (...) {
        return ReportCurrentException(function);
    }
}

} // namespace nnship::nnapi
