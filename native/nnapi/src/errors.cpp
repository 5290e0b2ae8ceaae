#include "errors.hpp"

#include "settings.hpp"

#include <cstdio>

namespace nnship::nnapi {

void Require(bool condition, const char* message, int code) {
    if (!condition) {
        throw Error(code, message);
    }
}

void RequireState(bool condition, const char* message) {
    Require(condition, message, ANEURALNETWORKS_BAD_STATE);
}

void RequireSupport(bool condition, const char* message) {
    if (!condition) {
        throw Unsupported(message);
    }
}

void Log(Level level, const std::string& message) {
    static const std::string wanted = Setting("LOG");
    if (wanted == "info" || (level == Level::Warning && wanted != "quiet")) {
        std::fprintf(stderr, "nnapi: %s\n", message.c_str());
    }
}

std::string& LastError() {
    static thread_local std::string message;
    return message;
}

int ReportCurrentException(const char* function) noexcept {
    const auto report = [function](int code, const char* cause) noexcept {
        try {
            LastError() = cause;
            Log(Level::Warning, std::string(function) + ": " + cause);
            return code;
        } catch (...) {
            return static_cast<int>(ANEURALNETWORKS_OUT_OF_MEMORY);
        }
    };
    try {
        throw;
    } catch (const Error& error) {
        return report(error.code, error.what());
    } catch (const std::bad_alloc&) {
        return report(ANEURALNETWORKS_OUT_OF_MEMORY, "out of memory");
    } catch (const std::exception& error) {
        return report(ANEURALNETWORKS_OP_FAILED, error.what());
    } catch (...) {
        return report(ANEURALNETWORKS_OP_FAILED, "an unknown exception");
    }
}

} // namespace nnship::nnapi
