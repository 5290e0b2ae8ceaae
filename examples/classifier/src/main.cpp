#include "classifier.hpp"
#include "watch.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <stdexcept>

namespace {

constexpr const char* Usage = R"(usage: classify --model FILE [--labels FILE] [OPTION]... [PICTURE]...
  --expect TEXT    fail unless each picture's label holds TEXT
  --self-test      fail unless the model tells a red picture from a blue one
  --watch FOLDER   go on with each picture that arrives there
)";

struct Arguments {
    std::map<std::string, std::string> values{
        {"--model", ""}, {"--labels", ""}, {"--expect", ""}, {"--watch", ""}};
    std::vector<std::string> pictures;
    bool selfTest = false;

    Arguments(int count, char** words) {
        for (int index = 1; index < count; ++index) {
            const std::string word = words[index];
            if (word == "--self-test") {
                selfTest = true;
            } else if (values.count(word) && index + 1 < count) {
                values[word] = words[++index];
            } else if (word[0] != '-') {
                pictures.push_back(word);
            } else {
                throw std::runtime_error("cannot make sense of " + word + "\n" + Usage);
            }
        }
        if (values["--model"].empty() || (pictures.empty() && !selfTest && values["--watch"].empty())) {
            throw std::runtime_error(std::string("name a model and a picture\n") + Usage);
        }
    }
};

std::vector<std::string> ReadLabels(const std::string& path) {
    std::ifstream file(path);
    if (!file && !path.empty()) {
        throw std::runtime_error("cannot read " + path);
    }
    std::vector<std::string> labels;
    for (std::string line; std::getline(file, line);) {
        labels.push_back(line.substr(0, line.find('\r')));
    }
    return labels;
}

// Prints the best class, and returns its label.
std::string Classify(Classifier& classifier, const std::vector<std::string>& labels,
                     const std::string& path) {
    const auto scores = classifier.Scores(ReadPicture(path, classifier.Width(), classifier.Height()));
    const auto best = static_cast<size_t>(std::max_element(scores.begin(), scores.end()) - scores.begin());
    const std::string label = best < labels.size() ? labels[best] : "class " + std::to_string(best);
    std::printf("%s: %s (%.2f)\n", path.c_str(), label.c_str(), scores[best]);
    std::fflush(stdout);
    return label;
}

void SelfTest(Classifier& classifier) {
    const auto scoresOfPlain = [&](size_t channel) {
        Pixels pixels(classifier.Width() * classifier.Height() * 3);
        for (size_t index = channel; index < pixels.size(); index += 3) {
            pixels[index] = 255;
        }
        return classifier.Scores(pixels);
    };
    const auto red = scoresOfPlain(0);
    const auto blue = scoresOfPlain(2);
    if (red == blue ||
        !std::all_of(red.begin(), red.end(), [](float score) { return std::isfinite(score); })) {
        throw std::runtime_error("the model does not tell red from blue");
    }
    std::puts("the self-test passed");
}

} // namespace

int main(int count, char** words) try {
    Arguments arguments(count, words);
    const auto labels = ReadLabels(arguments.values["--labels"]);
    Classifier classifier(arguments.values["--model"]);
    if (arguments.selfTest) {
        SelfTest(classifier);
    }
    const std::string& expected = arguments.values["--expect"];
    for (const std::string& picture : arguments.pictures) {
        if (Classify(classifier, labels, picture).find(expected) == std::string::npos) {
            throw std::runtime_error(picture + " should be " + expected);
        }
    }
    if (const std::string& folder = arguments.values["--watch"]; !folder.empty()) {
        Watch(folder, [&](const std::string& picture) {
            try {
                Classify(classifier, labels, picture);
            } catch (const std::runtime_error& error) {
                std::fprintf(stderr, "classify: %s\n", error.what());
            }
        });
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "classify: %s\n", error.what());
    return 1;
}
