#include "options.hpp"

#include <map>
#include <sstream>
#include <stdexcept>

namespace nnship {
namespace {

unsigned WholeNumber(const std::string& flag, const std::string& text) {
    if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != std::string::npos) {
        throw std::invalid_argument(flag + " needs a whole number, not '" + text + "'");
    }
    return static_cast<unsigned>(std::stoul(text));
}

} // namespace

std::vector<std::string> Split(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) {
        parts.push_back(part);
    }
    return parts;
}

Options ParseOptions(const std::vector<std::string>& arguments,
                     const std::vector<std::string>& defaultBackends) {
    Options options;
    options.backends = defaultBackends;
    unsigned protocol = protocolVersion;
    const std::map<std::string, bool*> switches{{"--fp16", &options.fp16},
                                                {"--fast-math", &options.fastMath}};
    const std::map<std::string, std::string*> texts{
        {"--cpus", &options.cpus}, {"--gemm", &options.gemm}, {"--sysfs", &options.sysfs}};
    const std::map<std::string, unsigned*> numbers{{"--protocol", &protocol},
                                                   {"--cases", &options.cases},
                                                   {"--batch", &options.batch},
                                                   {"--threads", &options.threads},
                                                   {"--warmup", &options.warmup},
                                                   {"--runs", &options.runs},
                                                   {"--profiled-runs", &options.profiledRuns},
                                                   {"--sustain", &options.sustainSeconds},
                                                   {"--timeout", &options.timeoutSeconds}};

    for (size_t index = 0; index < arguments.size(); ++index) {
        const std::string& word = arguments[index];
        const bool hasValue = index + 1 < arguments.size();
        if (switches.count(word) != 0) {
            *switches.at(word) = true;
        } else if (word == "--backends" && hasValue) {
            options.backends = Split(arguments[++index], ',');
        } else if (texts.count(word) != 0 && hasValue) {
            *texts.at(word) = arguments[++index];
        } else if (numbers.count(word) != 0 && hasValue) {
            *numbers.at(word) = WholeNumber(word, arguments[++index]);
        } else if (word.rfind("--", 0) == 0) {
            throw std::invalid_argument(word + " is unknown, or lacks its value");
        } else {
            options.jobs.push_back(word);
        }
    }
    if (protocol != protocolVersion) {
        throw std::invalid_argument("this runner speaks protocol " + std::to_string(protocolVersion));
    }
    if (options.batch == 0) {
        throw std::invalid_argument("--batch must be at least 1");
    }
    if (options.jobs.empty()) {
        throw std::invalid_argument("name at least one job folder");
    }
    return options;
}

} // namespace nnship
