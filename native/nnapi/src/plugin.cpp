#include "plugin.hpp"

#include "model.hpp"
#include "settings.hpp"

#include <cstring>
#include <dirent.h>
#include <dlfcn.h>

namespace nnship::nnapi {
namespace {

// The operands of one call, as the plug-in sees them. Clients' buffers may be misaligned, so those are
// copied.
class Views {
public:
    explicit Views(Operands operands) : m_Operands(std::move(operands)) {
        for (const Operand& operand : m_Operands) {
            Append(operand, const_cast<uint8_t*>(operand.value.get()));
        }
    }

    void CopyBack() const {
        for (const Copy& copy : m_Copies) {
            std::memcpy(copy.original, copy.bytes.data(), copy.bytes.size());
        }
    }

    uint32_t Count() const { return static_cast<uint32_t>(views.size()); }

    std::vector<NnshipOperand> views;

private:
    struct Copy {
        void* original;
        std::vector<uint8_t> bytes;
    };

    void Append(const Operand& operand, void* data) {
        RequireSupport(operand.shape.size() <= NNSHIP_MAX_RANK, "a plug-in takes at most 8 dimensions");
        NnshipOperand view{};
        view.type = operand.Extension() ? NNSHIP_EXTENSION_TYPE(operand.type & 0xFFFF) : operand.type;
        view.rank = static_cast<uint32_t>(operand.shape.size());
        std::copy(operand.shape.begin(), operand.shape.end(), view.dimensions);
        view.scale = operand.scale;
        view.zeroPoint = operand.zeroPoint;
        view.length = operand.lifetime != Lifetime::Omitted && operand.Known() ? operand.Bytes() : 0;
        view.data = data;
        view.extensionData = operand.extensionData.data();
        view.extensionDataLength = operand.extensionData.size();
        if (view.length > 0 && reinterpret_cast<uintptr_t>(data) % operand.elementSize != 0) {
            const auto* bytes = static_cast<const uint8_t*>(data);
            m_Copies.push_back({data, {bytes, bytes + view.length}});
            view.data = m_Copies.back().bytes.data();
        }
        views.push_back(view);
    }

    const Operands m_Operands;
    std::vector<Copy> m_Copies;
};

void Call(NnshipCallback callback, const Views& inputs, Views& outputs, int failure) {
    if (const char* message =
            callback(inputs.views.data(), inputs.Count(), outputs.views.data(), outputs.Count())) {
        throw Error(failure, message);
    }
}

// A file as it is, or the libraries in a folder.
std::vector<std::string> LibrariesAt(const std::string& path, bool mustExist) {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
    if (!folder) {
        const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
        return std::vector<std::string>(mustExist ? 1 : 0, file);
    }
    std::vector<std::string> files;
    while (const dirent* entry = readdir(folder.get())) {
        const std::string name = entry->d_name;
        if (name.size() > 3 && name.compare(name.size() - 3, 3, ".so") == 0) {
            files.push_back(path + "/" + name);
        }
    }
    std::sort(files.begin(), files.end());
    return files;
}

std::string BundledFolder() {
    static const char anchor = 0;
    Dl_info self{};
    const bool found = dladdr(&anchor, &self) != 0;
    // With links resolved, so that a link in /usr/lib still leads to the bundle.
    const std::unique_ptr<char, void (*)(void*)> real(found ? realpath(self.dli_fname, nullptr) : nullptr,
                                                      free);
    const std::string path = real ? real.get() : "/";
    return path.substr(0, path.rfind('/')) + "/nnapi-plugins";
}

// The library stays loaded, since devices last as long as the process.
const NnshipPlugin& Open(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw std::runtime_error(dlerror());
    }
    const auto entry = reinterpret_cast<decltype(&Nnship_getPlugin)>(dlsym(library, "Nnship_getPlugin"));
    Require(entry != nullptr, "it does not export Nnship_getPlugin");
    const NnshipPlugin* plugin = entry();
    Require(plugin != nullptr, "its Nnship_getPlugin returned NULL");
    Require(plugin->abi == NNSHIP_PLUGIN_ABI, "it was built for another version of the plug-in ABI");
    const std::string name = plugin->extension != nullptr ? plugin->extension : "";
    Require(name.find('.') != std::string::npos &&
                name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._") == std::string::npos,
            "its extension needs a lower-case name with a dot, such as com.example.clamp");
    Require(plugin->version != nullptr && plugin->operations != nullptr, "it lacks a version or operations");
    for (uint32_t index = 0; index < plugin->operationCount; ++index) {
        const NnshipOperation& each = plugin->operations[index];
        Require(each.name && each.shape && each.compute, "an operation lacks its name, shape or compute");
    }
    for (uint32_t index = 0; index < plugin->operandTypeCount; ++index) {
        Require(plugin->operandTypes && plugin->operandTypes[index].byteSize > 0,
                "an operand type has no size");
    }
    return *plugin;
}

template <typename Item> const Item& WithCode(const Item* items, uint32_t count, uint16_t code) {
    const Item* found =
        std::find_if(items, items + count, [code](const Item& it) { return it.code == code; });
    Require(found != items + count, "the extension has no such code");
    return *found;
}

} // namespace

const NnshipOperation& Plugin::OperationType(uint16_t code) const {
    return WithCode(m_Description.operations, m_Description.operationCount, code);
}

const NnshipOperandType& Plugin::OperandType(uint16_t code) const {
    return WithCode(m_Description.operandTypes, m_Description.operandTypeCount, code);
}

void Plugin::InferShapes(const Operation& operation, Operands& operands) const {
    const Views inputs(Picked(operands, operation.inputs));
    Views outputs(Picked(operands, operation.outputs));
    const std::lock_guard lock(m_OneCall);
    Call(operation.custom->shape, inputs, outputs, ANEURALNETWORKS_BAD_DATA);
    for (size_t index = 0; index < operation.outputs.size(); ++index) {
        const NnshipOperand& view = outputs.views[index];
        Require(view.rank <= NNSHIP_MAX_RANK, "the shape function gave more than 8 dimensions");
        Operand& output = operands[operation.outputs[index]];
        output.Refine(ShapeFrom(view.rank, view.dimensions));
        Require(output.Known(), "the shape function left an output's shape open");
    }
}

void Plugin::Compute(const Operation& operation, const Operands& operands, Frame& frame) const {
    Operands read;
    for (const uint32_t index : operation.inputs) {
        read.push_back(frame.Actual(operands[index], index));
        if (read.back().lifetime != operands[index].lifetime) {
            // This execution omits it, which the shape function has yet to see.
            Operands without = operands;
            without[index].lifetime = Lifetime::Omitted;
            InferShapes(operation, without);
            return Compute(operation, without, frame);
        }
    }
    Operands written;
    for (const uint32_t index : operation.outputs) {
        frame.Place(operands[index], index);
        written.push_back(frame.Actual(operands[index], index));
    }
    const Views inputs(std::move(read));
    Views outputs(std::move(written));
    const std::lock_guard lock(m_OneCall);
    Call(operation.custom->compute, inputs, outputs, ANEURALNETWORKS_OP_FAILED);
    outputs.CopyBack();
}

std::vector<std::unique_ptr<Plugin>> LoadPlugins() {
    std::vector<std::string> places = ListSetting("PLUGINS", ':');
    places.push_back(BundledFolder());
    std::vector<std::unique_ptr<Plugin>> plugins;
    for (const std::string& place : places) {
        for (const std::string& path : LibrariesAt(place, &place != &places.back())) {
            try {
                const NnshipPlugin& description = Open(path);
                for (const auto& earlier : plugins) {
                    Require(std::strcmp(earlier->Description().extension, description.extension) != 0,
                            "an earlier plug-in has the same extension");
                }
                plugins.push_back(std::make_unique<Plugin>(description));
            } catch (const std::exception& error) {
                Log(Level::Warning, "the plug-in " + path + " is left out: " + error.what());
            }
        }
    }
    return plugins;
}

} // namespace nnship::nnapi
