// What the C API's pointers point to. Shared ownership lets a client free them in any order.
#pragma once

#include "../execution.hpp"

#include <android/NeuralNetworksExtensions.h>

namespace nn = nnship::nnapi;

struct ANeuralNetworksModel {
    std::shared_ptr<nn::Model> model = std::make_shared<nn::Model>();
};

struct ANeuralNetworksCompilation {
    std::shared_ptr<nn::Compilation> compilation;
};

struct ANeuralNetworksMemory {
    std::shared_ptr<nn::Memory> memory;
};

struct ANeuralNetworksBurst {
    uint64_t compilation;
    std::mutex inUse{};
};

struct ANeuralNetworksMemoryDesc : nn::MemoryDescription {};

struct ANeuralNetworksExecution : nn::Execution {
    using nn::Execution::Execution;
};

struct ANeuralNetworksEvent {
    nn::Event event;
};

namespace nnship::nnapi {

// Runs `work` unless one of `required` is null.
template <typename Work>
int Call(const char* function, std::initializer_list<const void*> required, Work work) noexcept {
    return Guard(function, [&] {
        for (const void* pointer : required) {
            NotNull(pointer);
        }
        work();
    });
}

// The same for a function that makes an object, which is left null after a failure.
template <typename Handle, typename Make>
int Create(const char* function, std::initializer_list<const void*> required, Handle** result,
           Make make) noexcept {
    if (result != nullptr) {
        *result = nullptr;
    }
    return Call(function, required, [&] {
        NotNull(result);
        *result = make();
    });
}

// An empty array may be null.
inline const void* Array(const void* items, size_t count) {
    return count == 0 ? "" : items;
}

} // namespace nnship::nnapi
