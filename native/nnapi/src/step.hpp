// One partition, ready to run.
#pragma once

#include "frame.hpp"

namespace nnship::nnapi {

class Step {
public:
    struct Layer {
        std::string name;
        std::string type;
    };

    virtual ~Step() = default;
    virtual void Run(Frame& frame) = 0;
    virtual void StartProfiling() {}
    virtual std::string FinishProfiling() { return ""; }

    const ANeuralNetworksDevice* device = nullptr; // null if it is planned when it runs
    std::vector<Layer> layers;
};

} // namespace nnship::nnapi
