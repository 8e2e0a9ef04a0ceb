#include "engine/scopes/settings/gpu_kernels.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <string>
#include <unordered_map>

namespace jitscope {
namespace embedded {
std::string_view gpuKernelTable();
} // namespace embedded

namespace {

/// resources/ops/make_gpu_kernels.py describes the words.
GpuKernel decodeKernel(std::span<const std::string_view> words) {
    GpuKernel kernel;
    for (const std::string_view word : words) {
        const std::string_view key = word.substr(0, word.find_first_of("=:"));
        const std::vector<std::string_view> values = split(word.substr(std::min(key.size() + 1, word.size())), ',');
        if (word == "second") {
            kernel.isSecondChoice = true;
        } else if (word.starts_with("label:")) {
            kernel.def.label = values.front();
        } else if (word.starts_with("host:")) {
            kernel.def.hostMemory.assign(values.begin(), values.end());
        } else {
            std::vector<DataType>& allowed = kernel.def.constraints.emplace_back(std::string(key)).allowed;
            for (const std::string_view number : values) {
                allowed.push_back(static_cast<DataType>(std::stoi(std::string(number))));
            }
        }
    }
    return kernel;
}

bool serves(const KernelDef& kernel, const Node& node) {
    const auto holds = [&](const KernelDef::Constraint& constraint) {
        const auto allows = [&](DataType type) { return std::ranges::count(constraint.allowed, type) > 0; };
        const AttrValue& value = node.attr(constraint.attr);
        return value.kind() == AttrValue::Kind::List ? std::ranges::all_of(value.asList().types, allows)
                                                     : allows(value.asType());
    };
    return kernel.label == node.attrs["_kernel"].asString() && std::ranges::all_of(kernel.constraints, holds);
}

} // namespace

const GpuKernel* findGpuKernel(const Node& node) {
    static const auto table = [] {
        std::unordered_map<OpType, std::vector<GpuKernel>> kernels;
        for (const std::string_view line : split(trimmed(embedded::gpuKernelTable()), '\n')) {
            const std::vector<std::string_view> words = split(line, ' ');
            kernels[OpType(words.front())].push_back(decodeKernel(std::span(words).subspan(1)));
        }
        return kernels;
    }();
    const auto kernels = table.find(node.def->type);
    if (kernels == table.end()) {
        return nullptr;
    }
    const auto found =
        std::ranges::find_if(kernels->second, [&](const GpuKernel& kernel) { return serves(kernel.def, node); });
    return found == kernels->second.end() ? nullptr : &*found;
}

} // namespace jitscope
