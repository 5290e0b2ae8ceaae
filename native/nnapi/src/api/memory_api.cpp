// The C functions for memory.
#include "handles.hpp"

int ANeuralNetworksMemory_createFromFd(size_t size, int protect, int fd, size_t offset,
                                       ANeuralNetworksMemory** memory) {
    return nn::Create(__func__, {}, memory, [&] {
        return new ANeuralNetworksMemory{std::make_shared<nn::Memory>(size, protect, fd, offset)};
    });
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer* ahwb,
                                                    ANeuralNetworksMemory** memory) {
    return nn::Create(__func__, {ahwb}, memory, []() -> ANeuralNetworksMemory* {
        throw nn::Error(ANEURALNETWORKS_BAD_DATA,
                        "Linux has no AHardwareBuffer; map a dma-buf with createFromFd");
    });
}

int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc* desc,
                                         ANeuralNetworksMemory** memory) {
    return nn::Create(__func__, {desc}, memory,
                      [&] { return new ANeuralNetworksMemory{std::make_shared<nn::Memory>(*desc)}; });
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory* src, const ANeuralNetworksMemory* dst) {
    return nn::Call(__func__, {src, dst}, [&] { src->memory->CopyTo(*dst->memory); });
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory* memory) {
    delete memory;
}

int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc** desc) {
    return nn::Create(__func__, {}, desc, [&] { return new ANeuralNetworksMemoryDesc; });
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc* desc,
                                           const ANeuralNetworksCompilation* compilation, uint32_t index,
                                           float frequency) {
    return nn::Call(__func__, {desc, compilation},
                    [&] { desc->AddRole(*compilation->compilation, false, index, frequency); });
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc* desc,
                                            const ANeuralNetworksCompilation* compilation, uint32_t index,
                                            float frequency) {
    return nn::Call(__func__, {desc, compilation},
                    [&] { desc->AddRole(*compilation->compilation, true, index, frequency); });
}

int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc* desc, uint32_t rank,
                                            const uint32_t* dimensions) {
    return nn::Call(__func__, {desc}, [&] { desc->SetDimensions(nn::ShapeFrom(rank, dimensions)); });
}

int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc* desc) {
    return nn::Call(__func__, {desc}, [&] { desc->Finish(); });
}

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc* desc) {
    delete desc;
}
