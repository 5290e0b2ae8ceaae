/* A libOpenCL.so that stands before the real libOpenCL.so.1, to watch it, disguise it or plant a fault in it.
 *
 *   DRIVER_FAULT   crash-at-start, hang-at-start, crash-in-kernel or hang-in-kernel
 *   DRIVER_NAME    the device's name, by which Compute Library chooses its kernels
 *   DRIVER_CLAIMS  non-uniform, exact-local-size or gpu-last
 *   DRIVER_LOG     a file that gets a line for each program compiled and each kernel run
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #name))

enum { DEVICE_NAME = 0x102B, NON_UNIFORM_SUPPORT = 0x1065, COMPILE_WORK_GROUP_SIZE = 0x11B1 };

static int is(const char* variable, const char* value) {
    return getenv(variable) && !strcmp(getenv(variable), value);
}

static void fail_if(const char* crash, const char* hang) {
    if (is("DRIVER_FAULT", crash)) {
        raise(SIGSEGV);
    }
    while (is("DRIVER_FAULT", hang)) {
        pause();
    }
}

static void note(const char* line) {
    FILE* log = getenv("DRIVER_LOG") ? fopen(getenv("DRIVER_LOG"), "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", line);
        fclose(log);
    }
}

static int32_t answer(const void* value, size_t size, void* out, size_t* out_size) {
    if (out) {
        memcpy(out, value, size);
    }
    if (out_size) {
        *out_size = size;
    }
    return 0;
}

/* The runner calls no driver that lacks this, and with no real loader behind, nothing else would supply it. */
int32_t clGetDeviceIDs(void* platform, uint64_t type, uint32_t room, void** devices, uint32_t* count) {
    return REAL(clGetDeviceIDs)(platform, type, room, devices, count);
}

int32_t clGetPlatformIDs(uint32_t room, void** platforms, uint32_t* count) {
    fail_if("crash-at-start", "hang-at-start");
    if (!is("DRIVER_CLAIMS", "gpu-last")) {
        return REAL(clGetPlatformIDs)(room, platforms, count);
    }
    /* The loader sorts the platform that has a GPU to the front. */
    void* found[2];
    uint32_t total = 0;
    if (REAL(clGetPlatformIDs)(2, found, &total) != 0 || total != 2) {
        abort();
    }
    for (uint32_t at = 0; platforms && at < room && at < total; ++at) {
        platforms[at] = found[total - 1 - at];
    }
    return answer(&total, sizeof total, count, NULL);
}

int32_t clGetDeviceInfo(void* device, uint32_t what, size_t room, void* out, size_t* out_size) {
    const char* name = getenv("DRIVER_NAME");
    const uint32_t yes = 1;
    if (what == DEVICE_NAME && name) {
        return answer(name, strlen(name) + 1, out, out_size);
    }
    if (what == NON_UNIFORM_SUPPORT && is("DRIVER_CLAIMS", "non-uniform")) {
        return answer(&yes, sizeof yes, out, out_size);
    }
    return REAL(clGetDeviceInfo)(device, what, room, out, out_size);
}

int32_t clGetKernelWorkGroupInfo(void* kernel, void* device, uint32_t what, size_t room, void* out,
                                 size_t* out_size) {
    const size_t exact[3] = {128, 1, 1};
    if (what == COMPILE_WORK_GROUP_SIZE && is("DRIVER_CLAIMS", "exact-local-size")) {
        return answer(exact, sizeof exact, out, out_size);
    }
    return REAL(clGetKernelWorkGroupInfo)(kernel, device, what, room, out, out_size);
}

void* clCreateProgramWithSource(void* context, uint32_t count, const char** texts, const size_t* sizes,
                                int32_t* error) {
    note("compile");
    return REAL(clCreateProgramWithSource)(context, count, texts, sizes, error);
}

int32_t clEnqueueNDRangeKernel(void* queue, void* kernel, uint32_t axes, const size_t* offset,
                               const size_t* global, const size_t* local, uint32_t waits, const void* events,
                               void* event) {
    fail_if("crash-in-kernel", "hang-in-kernel");
    int divides = 1;
    for (uint32_t axis = 0; local && axis < axes; ++axis) {
        divides &= global[axis] % local[axis] == 0;
    }
    note(divides ? "run" : "run non-uniform");
    if (!divides && is("DRIVER_CLAIMS", "non-uniform")) {
        local = NULL;
    }
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, waits, events, event);
}
