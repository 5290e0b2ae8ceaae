// caching FOLDER TOKEN: doubles four numbers on GpuAcc, after setCaching. TOKEN is one character.
#include "api.hpp"

int main(int count, char** arguments) {
    EXPECT(count == 3);
    const std::vector<uint8_t> token(CODE(BYTE_SIZE_OF_CACHE_TOKEN), arguments[2][0]);
    const Doubling model;
    const NN(Device)* gpu = DeviceNamed("armnn-GpuAcc");
    EXPECT(gpu != nullptr);
    const Compilation compilation(model, gpu, false);
    OK(NN(Compilation_setCaching)(compilation, arguments[1], token.data()));
    OK(NN(Compilation_finish)(compilation));
    const Floats in{1, 2, 3, 4};
    Floats out(4);
    OK(NN(Execution_compute)(Execution(compilation, in, out)));
    EXPECT((out == Floats{2, 4, 6, 8}));
    std::puts("passed");
}
