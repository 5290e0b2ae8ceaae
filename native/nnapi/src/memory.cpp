#include "memory.hpp"

#include "compilation.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace nnship::nnapi {

void MemoryDescription::AddRole(const Compilation& compilation, bool output, uint32_t index,
                                float frequency) {
    RequireState(!m_Finished, "the description is finished");
    Require(compilation.IsFinished(), "the compilation is not finished, or it failed");
    const Model& model = compilation.Source();
    const Indices& side = output ? model.outputs : model.inputs;
    Require(index < side.size(), "the model has no such input or output");
    Require(frequency > 0 && frequency <= 1, "the frequency must be above 0, and at most 1");
    const Role role{compilation.Id(), output, index};
    Require(std::count(m_Roles.begin(), m_Roles.end(), role) == 0, "the role was added before");
    Operand operand = model.operands[side[index]];
    Require(!m_Operand || (m_Operand->SameType(operand) && m_Operand->channelScales == operand.channelScales),
            "the roles differ in type");
    operand.Refine(m_Shape);
    m_Roles.push_back(role);
    m_Shape = operand.shape;
    m_Operand = std::move(operand);
}

void MemoryDescription::SetDimensions(const Shape& shape) {
    RequireState(!m_Finished, "the description is finished");
    if (m_Operand) {
        m_Operand->Refine(shape);
    }
    m_Shape = Merged(m_Shape, shape);
}

void MemoryDescription::Finish() {
    RequireState(!m_Finished, "the description is finished");
    Require(!m_Roles.empty(), "the description has no role");
    m_Finished = true;
}

Memory::Memory(size_t size, int protection, int descriptor, size_t offset)
    : m_Size(size), m_Protection(protection) {
    struct stat file{};
    Require(size > 0 && size <= PTRDIFF_MAX && offset <= PTRDIFF_MAX,
            "the size or the offset is out of range");
    Require((protection & ~(PROT_READ | PROT_WRITE)) == 0,
            "the protection may hold PROT_READ and PROT_WRITE");
    Require(fstat(descriptor, &file) == 0, "the file descriptor is not open");
    // Such a mapping would succeed, and raise SIGBUS later.
    Require(!S_ISREG(file.st_mode) || offset + size <= static_cast<uint64_t>(file.st_size),
            "the region ends past the end of the file");
    // An offset that suits 4 KB pages must work with 16 KB pages too.
    const size_t slack = offset % static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t length = size + slack;
    void* start =
        mmap(nullptr, length, protection, MAP_SHARED, descriptor, static_cast<off_t>(offset - slack));
    if (start == MAP_FAILED) {
        throw Error(ANEURALNETWORKS_BAD_DATA, std::string("it cannot be mapped: ") + std::strerror(errno));
    }
    m_Bytes.reset(static_cast<uint8_t*>(start) + slack, [start, length](uint8_t*) { munmap(start, length); });
}

Memory::Memory(const MemoryDescription& description)
    : initialized(false), m_Protection(PROT_READ | PROT_WRITE), m_Roles(description.m_Roles),
      m_Operand(description.m_Operand) {
    RequireState(description.m_Finished, "the description is not finished");
    Require(m_Operand->Known(), "the memory's shape is open; set its dimensions", ANEURALNETWORKS_OP_FAILED);
    m_Size = m_Operand->Bytes();
    m_Bytes = NewBytes(m_Size);
}

std::shared_ptr<uint8_t> Memory::Region(size_t offset, size_t length, bool written) const {
    Require(!m_Operand, "memory made from a description serves only its roles");
    Require(offset <= m_Size && length <= m_Size - offset, "the region ends past the end of the memory");
    Require((m_Protection & (written ? PROT_WRITE : PROT_READ)) != 0,
            "the memory's protection forbids this use");
    return {m_Bytes, m_Bytes.get() + offset};
}

std::shared_ptr<uint8_t> Memory::Whole(const Role& role) const {
    Require(std::count(m_Roles.begin(), m_Roles.end(), role) > 0,
            "the memory was not described for this role");
    return m_Bytes;
}

void Memory::CopyTo(Memory& target) const {
    const bool written = initialized;
    target.initialized = !target.m_Operand; // a failure spoils described memory
    Require(written, "the source has not been written");
    Require(m_Size == target.m_Size, "the memories differ in size");
    Require(!m_Operand || !target.m_Operand ||
                (m_Operand->SameType(*target.m_Operand) && m_Operand->shape == target.m_Operand->shape),
            "the memories differ in type or shape");
    Require((m_Protection & PROT_READ) != 0 && (target.m_Protection & PROT_WRITE) != 0,
            "a memory's protection forbids the copy");
    std::memmove(target.m_Bytes.get(), m_Bytes.get(), m_Size);
    target.initialized = true;
}

} // namespace nnship::nnapi
