#pragma once

#include "picture.hpp"

#include <memory>

// A TF Lite model that takes one RGB picture, as uint8, int8 or float32, and gives a score for each class.
class Classifier {
public:
    explicit Classifier(const std::string& modelPath);
    ~Classifier();

    unsigned Width() const;
    unsigned Height() const;
    std::vector<float> Scores(const Pixels& pixels);

private:
    struct Network; // keeps Arm NN's headers, which are slow to compile, out of the other files
    std::unique_ptr<Network> m_Network;
};
