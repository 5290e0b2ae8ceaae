#include "definitions.hpp"

#include "model.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <string_view>

namespace nnship::nnapi {
namespace {

constexpr Definition definitions[] = {
#define OPERATION(name, computing, lowering, ...)                                                            \
    {ANEURALNETWORKS_##name, #name, kernels::computing, lower::lowering, __VA_ARGS__},
#include "../operations.def"
#undef OPERATION
};
static_assert(std::size(definitions) == ANEURALNETWORKS_RANK + 1);

// A tensor's letter is that of operations.def's `types`.
char TypeLetter(const Operand& operand) {
    constexpr std::string_view byOperandCode = "giuFIUbWHBhPAYSm";
    return operand.Extension() ? '-' : byOperandCode[static_cast<size_t>(operand.type)];
}

bool IsAmong(char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
}

bool Fits(char rule, const Operand& operand, const Operand& main) {
    const char type = TypeLetter(operand);
    const char mainType = TypeLetter(main);
    const char floatScalar = mainType == 'H' ? 'h' : 'g';
    const auto ifQuantized = [&](char other) { return type == (main.Quantized() ? other : mainType); };
    switch (rule) {
    case 'T':
        return type == mainType;
    case '=':
        return operand.SameType(main);
    case 'W':
        return type == mainType || ifQuantized('P');
    case 'B':
        return ifQuantized('I');
    case 'X':
        return ifQuantized('A');
    case 'Z':
        return ifQuantized('W');
    case 'D':
        return mainType == 'A' ? operand.Quantized() : type == mainType;
    case 'C':
        return type == mainType || (IsAmong(type, "FHIU") && IsAmong(mainType, "FHIU"));
    case 'P':
        return type == 'I';
    case 'L':
        return type == 'B';
    case 'V':
        return type == 'W';
    case 'R':
        return IsAmong(type, "FH");
    case 'Q':
        return operand.Quantized();
    case 'f':
        return type == floatScalar;
    case 'v':
        return type == (IsAmong(mainType, "FH") ? floatScalar : 'i');
    case '*':
        return std::isupper(type) != 0;
    case '?':
        return type != 'm';
    default:
        return type == rule;
    }
}

struct Roles {
    Indices parameters;
    Indices weights;
};

// Nothing if the operands do not fit the form.
std::optional<Roles> Match(std::string_view form, const Indices& indices, const Operands& operands,
                           const Operand& main) {
    if (const size_t bar = form.find('|'); bar != std::string_view::npos) {
        const auto first = Match(form.substr(0, bar), indices, operands, main);
        return first ? first : Match(form.substr(bar + 1), indices, operands, main);
    }
    Roles roles;
    size_t next = 0;
    int repeats = 0;
    bool weights = false;
    const auto take = [&](char rule) {
        if (next == indices.size() || !Fits(rule, operands[indices[next]], main)) {
            return false;
        }
        if (weights || IsAmong(rule, "Pibgfv")) {
            (weights ? roles.weights : roles.parameters).push_back(indices[next]);
        }
        ++next;
        return true;
    };
    for (size_t at = 0; at < form.size() && (form[at] != '.' || next < indices.size()); ++at) {
        const char rule = form[at];
        if (rule == '+') {
            while (take(form[at - 1])) {
            }
        } else if (rule == '!') {
            weights = true;
        } else if (std::isdigit(rule) != 0) {
            repeats = repeats * 10 + (rule - '0');
        } else if (rule != '.') {
            do {
                if (!take(rule)) {
                    return std::nullopt;
                }
            } while (--repeats > 0);
            repeats = 0;
            weights = false;
        }
    }
    return next == indices.size() ? std::optional(roles) : std::nullopt;
}

} // namespace

void Definition::Check(Operation& operation, const Operands& operands) const {
    // T is the first such input, or else the output.
    const size_t letter = std::string_view(inputs).find('T');
    const auto isRule = [](char each) { return std::isalpha(each) != 0; };
    uint32_t deciding = operation.outputs[0];
    if (letter != std::string_view::npos) {
        const auto place = static_cast<size_t>(std::count_if(inputs, inputs + letter, isRule));
        Require(place < operation.inputs.size(), "it has too few inputs");
        deciding = operation.inputs[place];
    }
    const Operand& main = operands[deciding];
    const char type = TypeLetter(main);
    Require(*types == 0 || (main.tensor &&
                            (IsAmong(type, types) || IsAmong(static_cast<char>(std::tolower(type)), types))),
            "it does not take a tensor of this type");
    const auto roles = Match(inputs, operation.inputs, operands, main);
    Require(roles.has_value(), "it has the wrong number or types of inputs");
    Require(Match(outputs, operation.outputs, operands, main).has_value(),
            "it has the wrong number, types or scales of outputs");
    CheckRanks(Picked(operands, operation.inputs));
    operation.parameters = roles->parameters;
    operation.weights = roles->weights;
}

void Definition::CheckRanks(const Operands& given) const {
    for (size_t input = 0; ranks[input] != 0; ++input) {
        const size_t rank = given[input].lifetime == Lifetime::Omitted ? 0 : given[input].shape.size();
        const char rule = ranks[input];
        if (rank > 0 && rule != '-' && (rule == '<' ? rank > 4 : rank != static_cast<size_t>(rule - '0'))) {
            throw Error(ANEURALNETWORKS_BAD_DATA, "its input " + std::to_string(input) +
                                                      " must have a rank of " +
                                                      (rule == '<' ? "at most 4" : std::string(1, rule)));
        }
    }
}

bool Definition::HasLayers() const {
    return lower != lower::None;
}

bool Definition::SuitsCpuRef(const Operand& first) const {
    return IsAmong(TypeLetter(first), types);
}

const Definition& DefinitionOf(int32_t code) {
    return *std::find_if(std::begin(definitions), std::end(definitions),
                         [code](const Definition& each) { return each.code == code; });
}

} // namespace nnship::nnapi
