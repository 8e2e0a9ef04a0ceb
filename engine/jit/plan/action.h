#pragma once

#include "engine/jit/codegen/loop_code.h"
#include "engine/jit/codegen/native_code.h"
#include "engine/jit/lowering/lower.h"
#include "engine/kernels/onednn/planned.h"

#include <functional>
#include <map>
#include <memory>

namespace jitscope::jit {

/// The values of a call in progress.
struct Frame {
    /// Where the elements of each fixed value are.
    IdVector<ValueId, std::byte*> addresses;
    /// Of the values that exist as tensors, and not only in the arena.
    IdVector<ValueId, Tensor> tensors;
    /// No element of the value is NaN or further from zero than this. Infinity where that is not known.
    IdVector<ValueId, double> bounds;
    /// Any action may use it while it runs.
    std::byte* scratch = nullptr;

    void set(ValueId id, Tensor tensor) {
        addresses[id] = const_cast<std::byte*>(tensor.bytes());
        tensors[id] = std::move(tensor);
    }
};

/// What one stage does at run time. It refers to the module, which must outlive it.
class Action {
public:
    Action() = default;
    Action(const Action&) = delete;
    Action& operator=(const Action&) = delete;
    virtual ~Action() = default;

    virtual void run(Frame& frame, const StepContext& context) = 0;
    /// Called before the first run, and whenever a weight has changed.
    virtual void packWeights(const Frame& /*frame*/) {}
    [[nodiscard]] virtual std::size_t scratchBytes() const { return 0; }
};

/// Replaces the arguments in `values` by the results.
using Function = std::function<void(std::vector<Tensor>& values, const StepContext&)>;

/// What a plan needs from the unit that it is part of.
struct Linkage {
    /// The functions of an if, case or while node, in the order of calleesOf().
    std::function<std::vector<Function>(const Node&)> functionsOf;

    std::shared_ptr<const WrittenGraph> written;
};

struct CompiledLoop {
    FusedLoop loop;
    LoopCode code;
    NativeLoop native;
};

std::unique_ptr<Action> makeLoopAction(const Module& module, std::vector<CompiledLoop> loops);
std::unique_ptr<Action> makeWindowAction(const Module& module, const Op& op, kernels::onednn::PlannedWindow primitive);
/// The packed weights of a plan. Convolutions that read the same ones share a copy, which the first of them fills.
using PackedWeights = std::map<std::vector<std::int64_t>, std::shared_ptr<Tensor>>;
/// For a convolution that kernels::gemm::Convolution is preferred for. All its images are in the plain layout.
std::unique_ptr<Action> makePackedConvolutionAction(const Module& module, const Op& op, PackedWeights& shared);
std::unique_ptr<Action> makeFilterGradientAction(const Op& op);
std::unique_ptr<Action> makeProductAction(const Op& op);

/// How a stage that works on tensors treats them.
struct TensorUse {
    /// For each input, whether nothing reads it afterwards, so that it is handed over and may be changed in place.
    std::vector<bool> isHandedOver;
    /// For each output, whether compiled code relies on its type and sizes.
    std::vector<bool> isReliedOn;
};
/// For Kernel and Control.
std::unique_ptr<Action> makeTensorAction(const Module& module, const Op& op, TensorUse use, const Linkage& linkage);

} // namespace jitscope::jit
