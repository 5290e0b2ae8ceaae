// Memory that models and executions share with the client.
#pragma once

#include "operand.hpp"

#include <atomic>
#include <optional>

namespace nnship::nnapi {

class Compilation;

// One input or output of one compilation.
struct Role {
    uint64_t compilation;
    bool output;
    uint32_t index;

    bool operator==(const Role& other) const {
        return compilation == other.compilation && output == other.output && index == other.index;
    }
};

class MemoryDescription {
public:
    void AddRole(const Compilation& compilation, bool output, uint32_t index, float frequency);
    void SetDimensions(const Shape& shape);
    void Finish();

private:
    friend class Memory;

    std::vector<Role> m_Roles;
    std::optional<Operand> m_Operand;
    Shape m_Shape;
    bool m_Finished = false;
};

class Memory {
public:
    Memory(size_t size, int protection, int descriptor, size_t offset);
    explicit Memory(const MemoryDescription& description);

    // The bytes of mapped memory. They keep the mapping alive.
    std::shared_ptr<uint8_t> Region(size_t offset, size_t length, bool written) const;
    // The bytes of described memory, which must have this role.
    std::shared_ptr<uint8_t> Whole(const Role& role) const;
    void CopyTo(Memory& target) const;

    // Set for memory made from a description.
    const std::optional<Operand>& Described() const { return m_Operand; }

    std::atomic<bool> initialized{true};

private:
    std::shared_ptr<uint8_t> m_Bytes;
    size_t m_Size;
    int m_Protection;
    std::vector<Role> m_Roles;
    std::optional<Operand> m_Operand;
};

} // namespace nnship::nnapi
