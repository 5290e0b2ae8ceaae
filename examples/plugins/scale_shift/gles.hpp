// The little of EGL and OpenGL ES 3.1 that a compute shader needs. The board's driver is found at run time,
// so the build needs neither its headers nor its libraries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <dlfcn.h>
#include <stdexcept>
#include <string>

namespace gles {

enum : unsigned {
    eglNone = 0x3038,
    eglExtensions = 0x3055,
    eglContextMajorVersion = 0x3098,
    eglContextMinorVersion = 0x30FB,
    eglPlatformSurfaceless = 0x31DD,
    computeShader = 0x91B9,
    linkStatus = 0x8B82,
    storageBuffer = 0x90D2,
    dynamicCopy = 0x88EA,
    mapRead = 0x1,
    bufferUpdateBarrier = 0x200,
    maxGroupInvocations = 0x90EB,
    maxGroupCount = 0x91BE,
    maxGroupSize = 0x91BF,
    maxStorageBlockSize = 0x90DE,
};

inline void Require(bool condition, const std::string& problem) {
    if (!condition) {
        throw std::runtime_error(problem);
    }
}

// Calls a function of EGL or OpenGL ES by name. The arguments must have the types that it declares.
template <typename Result = void, typename... Arguments>
Result Call(const char* name, Arguments... arguments) {
    static void* const egl = dlopen("libEGL.so.1", RTLD_NOW | RTLD_NODELETE);
    Require(egl != nullptr, "the board has no libEGL.so.1; install its OpenGL ES driver, or Mesa");
    void* function = dlsym(egl, name);
    if (function == nullptr) {
        function = reinterpret_cast<void* (*)(const char*)>(dlsym(egl, "eglGetProcAddress"))(name);
    }
    Require(function != nullptr, std::string("the driver lacks ") + name);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

// A context with no window.
class Context {
public:
    Context() {
        if (const char* extensions = Call<const char*>("eglQueryString", m_Display, eglExtensions);
            extensions != nullptr &&
            std::string(extensions).find("EGL_MESA_platform_surfaceless") != std::string::npos) {
            m_Display = Call<void*>("eglGetPlatformDisplayEXT", eglPlatformSurfaceless, nullptr, nullptr);
        } else {
            m_Display = Call<void*>("eglGetDisplay", nullptr);
        }
        Require(Call<unsigned>("eglInitialize", m_Display, nullptr, nullptr) != 0, "EGL has no display");
        const int32_t version[] = {eglContextMajorVersion, 3, eglContextMinorVersion, 1, eglNone};
        m_Context = Call<void*>("eglCreateContext", m_Display, nullptr, nullptr, &version[0]);
        Require(m_Context != nullptr, "the driver has no OpenGL ES 3.1");
    }

    // Calls come on any thread, so the context is current only for the length of one.
    class Current {
    public:
        explicit Current(const Context& context) : m_Display(context.m_Display) {
            Require(Call<unsigned>("eglMakeCurrent", m_Display, nullptr, nullptr, context.m_Context) != 0,
                    "the context cannot be made current");
        }
        Current(const Current&) = delete;
        ~Current() { Call<unsigned>("eglMakeCurrent", m_Display, nullptr, nullptr, nullptr); }

    private:
        void* m_Display;
    };

private:
    void* m_Display = nullptr;
    void* m_Context = nullptr;
};

} // namespace gles
