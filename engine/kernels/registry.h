#pragma once

#include "engine/kernels/core/type_set.h"
#include "engine/kernels/kernel.h"

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace jitscope::kernels {

using KernelFunction = void (*)(Context&);
using KernelFactory = std::unique_ptr<Kernel> (*)(const Node&, const std::shared_ptr<const Library>&);

struct Registration {
    /// The heading under which the docs list the op.
    std::string_view family;
    /// The values that `typeAttr` may have. An op without that attribute has fixed types, and this only describes them.
    TypeSet types;
    std::string_view typeAttr;
    /// Exactly one of these is set.
    KernelFunction function = nullptr;
    KernelFactory factory = nullptr;
};

/// The ops that have kernels. Each family has a function that adds its own; the names must outlive the program.
class Registry {
public:
    /// Every family. Safe to use from any thread.
    static const Registry& builtin();
    /// Those that keep no state and need no oneDNN, which is all that libjitscope holds.
    static const Registry& plain();

    /// Names the family of the ops added from now on.
    void beginFamily(std::string_view family) { m_family = family; }
    /// For a kernel that keeps nothing between calls.
    void add(std::string_view op, TypeSet types, KernelFunction function, std::string_view typeAttr = "T");
    void add(std::string_view op, TypeSet types, KernelFactory factory, std::string_view typeAttr = "T");
    /// For a Kernel class with a constructor from `const Node&`, and from the library too if the op names functions.
    template <typename K> void add(std::string_view op, TypeSet types, std::string_view typeAttr = "T") {
        const KernelFactory make = [](const Node& node,
                                      const std::shared_ptr<const Library>& library) -> std::unique_ptr<Kernel> {
            if constexpr (std::is_constructible_v<K, const Node&>) {
                return std::make_unique<K>(node);
            } else {
                return std::make_unique<K>(node, library);
            }
        };
        add(op, types, make, typeAttr);
    }

    /// Empty when the node has a kernel. Otherwise what is missing, for a list: "DecodeJpeg" or "Conv2D for int8".
    [[nodiscard]] std::string whatIsMissing(const Node& node) const;
    /// Throws an Error when there is no kernel or an attribute is wrong.
    [[nodiscard]] std::unique_ptr<Kernel> create(const Node& node, const std::shared_ptr<const Library>& library) const;
    [[nodiscard]] const std::map<std::string_view, Registration>& all() const { return m_byOp; }

private:
    void insert(std::string_view op, const Registration& registration);

    std::string_view m_family;
    std::map<std::string_view, Registration> m_byOp;
};

/// The families under state/ and data/.
void registerStateKernels(Registry& registry);
void registerDataKernels(Registry& registry);

} // namespace jitscope::kernels
