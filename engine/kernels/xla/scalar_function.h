#pragma once

#include "engine/graph/functions/instantiate.h"
#include "engine/kernels/kernel.h"

#include <memory>
#include <vector>

namespace jitscope::kernels::xla {

/// A function of scalars that an Xla op names, such as a reducer or a comparator. It is applied to many elements at
/// once, so that its elementwise ops run on vectors. It may call functions, but not branch, loop or keep state.
class ScalarFunction {
public:
    /// Throws an Error when the function is missing or has an op that cannot run here.
    ScalarFunction(const std::shared_ptr<const Library>& library, const FunctionRef& function);

    /// The arguments have one shape, which is not empty, and so have the results.
    std::vector<Tensor> operator()(const Context& context, std::span<const Tensor> arguments, std::size_t resultCount);

private:
    struct Step {
        const Node* node = nullptr;
        std::unique_ptr<Kernel> kernel;
        bool isElementwise = false;
        std::vector<std::size_t> inputs;
        std::vector<std::size_t> outputs;
    };
    using Slots = std::vector<std::size_t>;
    struct Value;

    Slots newSlots(int count);
    Slots inlineCall(const std::shared_ptr<const Library>& library, const FunctionRef& function, const Slots& arguments,
                     int depth);
    static void run(const Context& context, const Step& step, std::vector<Value>& values, std::int64_t lanes);

    std::vector<std::unique_ptr<Instance>> m_bodies;
    std::vector<Step> m_steps;
    std::size_t m_slotCount = 0;
    Slots m_arguments;
    Slots m_results;
};

} // namespace jitscope::kernels::xla
