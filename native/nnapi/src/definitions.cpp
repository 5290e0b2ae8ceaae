#include "definitions.hpp"

#include <cctype>
#include <string_view>

namespace nnship::nnapi {
namespace {

constexpr Definition definitions[] = {
#define OPERATION(name, lowering, types, inputs, outputs)                                                    \
    {ANEURALNETWORKS_##name, #name, lower::lowering, types, inputs, outputs},
#include "../operations.def"
#undef OPERATION
};

char TypeLetter(const Operand& operand) {
    constexpr std::string_view byOperandCode = "---FIU-WHB-P-YS-";
    return operand.Extension() ? '-' : byOperandCode[static_cast<size_t>(operand.type)];
}

bool Fits(char rule, const Operand& operand, const Operand& first) {
    const int32_t type = operand.type;
    const bool half = first.type == ANEURALNETWORKS_TENSOR_FLOAT16;
    const int32_t floatScalar = half ? ANEURALNETWORKS_FLOAT16 : ANEURALNETWORKS_FLOAT32;
    switch (rule) {
    case 'T':
        return type == first.type;
    case '=':
        return operand.SameType(first);
    case 'W':
        return type == first.type ||
               (first.Quantized() && type == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL);
    case 'B':
        return type == (first.Quantized() ? ANEURALNETWORKS_TENSOR_INT32 : first.type);
    case 'I':
        return type == ANEURALNETWORKS_TENSOR_INT32;
    case 'L':
        return type == ANEURALNETWORKS_TENSOR_BOOL8;
    case 'R':
        return type == ANEURALNETWORKS_TENSOR_FLOAT32 || type == ANEURALNETWORKS_TENSOR_FLOAT16;
    case 'Q':
        return operand.Quantized();
    case 'i':
        return type == ANEURALNETWORKS_INT32;
    case 'b':
        return type == ANEURALNETWORKS_BOOL;
    case 'f':
        return type == floatScalar;
    case 'v':
        return type == (first.Quantized() ? ANEURALNETWORKS_INT32 : floatScalar);
    default:
        return TypeLetter(operand) != '-';
    }
}

bool Matches(std::string_view form, const Indices& indices, const Operands& operands, const Operand& first) {
    if (const size_t bar = form.find('|'); bar != std::string_view::npos) {
        return Matches(form.substr(0, bar), indices, operands, first) ||
               Matches(form.substr(bar + 1), indices, operands, first);
    }
    size_t next = 0;
    const auto take = [&](char rule) {
        const bool fits = next < indices.size() && Fits(rule, operands[indices[next]], first);
        next += fits ? 1 : 0;
        return fits;
    };
    for (size_t at = 0; at < form.size(); ++at) {
        if (form[at] == '+') {
            while (take(form[at - 1])) {
            }
        } else if (form[at] == '.') {
            if (next == indices.size()) {
                return true;
            }
        } else if (!take(form[at])) {
            return false;
        }
    }
    return next == indices.size();
}

} // namespace

void Definition::Check(const Indices& reads, const Indices& writes, const Operands& operands) const {
    const auto require = [this](bool condition, const char* problem) {
        if (!condition) {
            throw Error(ANEURALNETWORKS_BAD_DATA, std::string(name) + problem);
        }
    };
    require(!reads.empty(), " needs inputs");
    const Operand& first = operands[reads[0]];
    const auto allowed = static_cast<char>(std::tolower(TypeLetter(first)));
    require(Runs(first) || std::string_view(types).find(allowed) != std::string_view::npos,
            " does not take a first input of this type");
    require(Matches(inputs, reads, operands, first), " has the wrong number or types of inputs");
    require(Matches(outputs, writes, operands, first), " has the wrong number, types or scales of outputs");
}

bool Definition::Runs(const Operand& first) const {
    return std::string_view(types).find(TypeLetter(first)) != std::string_view::npos;
}

const Definition* FindDefinition(int32_t code) {
    for (const Definition& definition : definitions) {
        if (definition.code == code) {
            return &definition;
        }
    }
    return nullptr;
}

} // namespace nnship::nnapi
