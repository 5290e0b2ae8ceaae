// nnship-qualify: puts the NNAPI runtime through its trials on the device, for nnship.
#include "trials.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace nnship {

void Print(std::initializer_list<std::pair<const char*, Json>> fields) {
    std::printf("\n%s\n", Json::Object(fields).Text().c_str());
    std::fflush(stdout);
}

std::vector<std::string> Hex(const Tensors& tensors) {
    std::vector<std::string> texts;
    for (const Bytes& tensor : tensors) {
        std::string& text = texts.emplace_back();
        for (const uint8_t byte : tensor) {
            text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
        }
    }
    return texts;
}

pid_t StartChild(const std::function<void()>& work) {
    const pid_t child = fork();
    if (child < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a process");
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        try {
            work();
        } catch (const std::exception& error) {
            Print({{"error", error.what()}});
        }
        std::exit(0);
    }
    return child;
}

int ExitCodeOf(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

} // namespace nnship

int main(int count, char** values) {
    const std::vector<std::string> words(values + 1, values + count);
    const auto asks = [&](const char* trial, size_t size) {
        return words.size() == size && words[0] == trial;
    };
    const auto number = [&](size_t at) { return static_cast<unsigned>(std::stoul(words[at])); };
    const rlimit noCoreFile{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFile);
    try {
        if (asks("cover", 2)) {
            nnship::Cover(nnship::ReadCases(words[1]));
        } else if (asks("stress", 5)) {
            const nnship::Case source = nnship::ReadCases(words[1]).at(0);
            const pid_t child =
                nnship::StartChild([&] { nnship::Stress(source, number(2), number(3), number(4)); });
            nnship::Print({{"exit", nnship::ExitCodeOf(child)}});
        } else if (asks("recover", 3)) {
            nnship::Recover(nnship::ReadCases(words[1]).at(0), number(2));
        } else {
            throw std::invalid_argument("usage: nnship-qualify cover CASES | stress CASES THREADS EXECUTIONS "
                                        "SECONDS | recover CASES ROUNDS");
        }
    } catch (const std::exception& error) {
        std::fprintf(stderr, "nnship-qualify: %s\n", error.what());
        return 2;
    }
    return 0;
}
