#include "engine/prepare/grappler/node_shapes.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>

namespace jitscope {
namespace {

using shapes::Dim;
using shapes::Dims;
using Inputs = std::span<const InferredInput>;

bool hasSymbol(const Shape& shape) { return std::ranges::any_of(shape.dims, isSymbol); }

std::vector<TensorInfo> typedOutputs(const Node& node) {
    std::vector<TensorInfo> outputs(static_cast<std::size_t>(outputCount(node)));
    for (int port = 0; TensorInfo & output : outputs) {
        output.type = baseType(outputType(node, port++));
    }
    return outputs;
}

std::vector<TensorInfo> applyRule(const Node& node, std::span<const TensorInfo* const> inputs) {
    std::vector<TensorInfo> outputs = typedOutputs(node);
    try {
        if (const shapes::Rule rule = node.is(OpFamily::FunctionCall) ? nullptr : shapes::allRules().find(node.op)) {
            shapes::Site site{.node = node, .inputs = inputs, .outputs = outputs};
            rule(site);
        }
    } catch (const Error&) {
        return typedOutputs(node);
    }
    for (int port = 0; TensorInfo & output : outputs) {
        output.type = baseType(outputType(node, port++));
        for (Shape* shape : {&output.shape, &output.heldShape}) {
            *shape = shape->rank() > shapes::maxRank ? Shape() : std::move(*shape);
            std::ranges::replace_if(shape->dims, isSymbol, shapes::unknown);
        }
    }
    return outputs;
}

/// The rules know only numbers, so for one call each symbol gets a number that no arithmetic is likely to give.
class StandIns {
public:
    Dim numberFor(Dim dim) {
        if (!isSymbol(dim)) {
            return dim;
        }
        const auto index = std::ranges::find(m_symbols, dim) - m_symbols.begin();
        if (index == std::ssize(m_symbols)) {
            m_symbols.push_back(dim);
        }
        return first + (step * index);
    }

    /// Unknown for a number that stands for none.
    [[nodiscard]] Dim symbolFor(Dim number) const {
        const Dim index = (number - first) / step;
        const bool isOurs = number >= first && (number - first) % step == 0 && index < std::ssize(m_symbols);
        return isOurs ? m_symbols[static_cast<std::size_t>(index)] : shapes::unknown;
    }

private:
    static constexpr Dim first = 100'003;
    static constexpr Dim step = 2311;
    Dims m_symbols;
};

class NodeInference {
public:
    NodeInference(const Node& node, Inputs inputs) : m_node(node), m_inputs(inputs) {}

    Inferred run() && {
        noteEqualities();
        if (m_node.is(traits::broadcasts)) {
            Shape shape = Shape::scalar();
            for (const InferredInput& input : m_inputs) {
                shape = shapes::broadcastShapes(shape, input.tensor->shape);
            }
            m_result.outputs = {{.type = outputType(m_node, 0), .shape = std::move(shape)}};
        } else if (m_node.op == ops::Reshape && m_inputs.size() == 2) {
            m_result.outputs = {{.type = outputType(m_node, 0), .shape = reshaped()}};
        } else {
            byRule();
            addRecorded();
            followHeldSizes();
        }
        return std::move(m_result);
    }

private:
    [[nodiscard]] const Shape& shape(std::size_t index) const { return m_inputs[index].tensor->shape; }
    [[nodiscard]] shapes::Element scalar(std::size_t index) const {
        const auto* elements = index < m_inputs.size() ? &m_inputs[index].tensor->elements : nullptr;
        return elements != nullptr && *elements && (*elements)->size() == 1 ? (*elements)->front() : std::nullopt;
    }

    /// A constant of sizes counts too.
    [[nodiscard]] Shape held(std::size_t index) const {
        const TensorInfo& tensor = *m_inputs[index].tensor;
        if (!tensor.elements || tensor.shape.rank() > 1) {
            return m_inputs[index].held != nullptr ? *m_inputs[index].held : Shape();
        }
        Dims sizes;
        std::ranges::transform(*tensor.elements, std::back_inserter(sizes),
                               [](shapes::Element each) { return each.value_or(shapes::unknown); });
        return std::ranges::any_of(sizes, isSymbol) ? Shape() : Shape::of(std::move(sizes));
    }

    void equate(Dim first, Dim second) {
        if (first != second && first != shapes::unknown && second != shapes::unknown && std::min(first, second) < 0) {
            m_result.equalities.emplace_back(first, second);
        }
    }

    void noteEqualities() {
        if (m_inputs.size() < 2) {
            return;
        }
        if (isOneOf(m_node.op, {ops::MatMul, ops::BatchMatMul, ops::BatchMatMulV2, ops::BatchMatMulV3})) {
            const bool isPlain = m_node.op == ops::MatMul;
            equate(shapes::dimAt(shape(0), m_node.attr(isPlain ? "transpose_a" : "adj_x").isTrue() ? -2 : -1),
                   shapes::dimAt(shape(1), m_node.attr(isPlain ? "transpose_b" : "adj_y").isTrue() ? -1 : -2));
        } else if (m_node.op == ops::BiasAdd && m_node.attr("data_format").asString() == "NHWC") {
            equate(shapes::dimAt(shape(0), -1), shapes::dimAt(shape(1), 0));
        } else if (m_node.is(traits::takesEqualShapes)) {
            const bool joins = m_node.op == ops::ConcatV2;
            const auto joined = joins ? shapes::axisIn(scalar(m_inputs.size() - 1), shape(0).rank()) : std::nullopt;
            for (std::size_t i = 1; i < m_inputs.size() && joins == joined.has_value(); ++i) {
                for (std::size_t axis = 0; shape(i).rank() == shape(0).rank() && axis < shape(0).dims.size(); ++axis) {
                    equate(shape(0).dims[axis], axis == joined ? shapes::unknown : shape(i).dims[axis]);
                }
            }
        }
    }

    /// One unknown size on one side follows from the other side.
    Shape reshaped() {
        Shape result = held(1);
        if (!result.hasRank || shape(1).rank() != 1) {
            return shapes::unknownOfRank(shape(1).rank() == 1 ? std::max(shape(1).dims[0], shapes::unknown) : -1);
        }
        const auto isOpen = [](Dim dim) { return dim < 0; };
        const auto knownProduct = [&](Dims dims) {
            std::erase_if(dims, isOpen);
            return shapes::productOf(dims);
        };
        const Dims& input = shape(0).dims;
        const auto openInputs = std::ranges::count_if(input, isOpen);
        const auto openOutputs = std::ranges::count_if(result.dims, isOpen);
        const Dim before = knownProduct(input);
        const Dim after = knownProduct(result.dims);
        if (!shape(0).hasRank || openInputs > 1 || openOutputs > 1 || before <= 0 || after <= 0) {
            return result;
        }
        if (openOutputs == 1 && (openInputs == 0 ? before % after == 0 : before == after)) {
            *std::ranges::find_if(result.dims, isOpen) =
                openInputs == 0 ? before / after : *std::ranges::find_if(input, isOpen);
        } else if (openOutputs == 0 && openInputs == 1 && after % before == 0) {
            equate(*std::ranges::find_if(input, isOpen), after / before);
        }
        return result;
    }

    /// The inputs with `translate` applied to their sizes.
    template <typename Translate> [[nodiscard]] std::vector<TensorInfo> translated(const Translate& translate) const {
        std::vector<TensorInfo> tensors;
        tensors.reserve(m_inputs.size());
        for (const InferredInput& input : m_inputs) {
            TensorInfo& tensor = tensors.emplace_back(*input.tensor);
            std::ranges::transform(tensor.shape.dims, tensor.shape.dims.begin(), translate);
            if (takesHeld(input)) {
                tensor.elements.emplace();
                for (const Dim size : input.held->dims) {
                    const Dim number = translate(size);
                    tensor.elements->push_back(number < 0 ? std::nullopt : shapes::Element(number));
                }
            }
            // The variable behind an argument is known when TensorFlow optimizes, and here only from its reads.
            if (tensor.type == DataType::Resource && tensor.heldType == DataType::Invalid &&
                m_node.op == ops::ResourceGather && m_inputs.size() == 2 && shape(1).hasRank && recorded(0).hasRank) {
                tensor.heldType = outputType(m_node, 0);
                tensor.heldShape =
                    shapes::joined(shapes::vectorOf(shapes::unknown), shapes::part(recorded(0), shape(1).rank()));
            }
        }
        return tensors;
    }

    [[nodiscard]] bool takesHeld(const InferredInput& input) const {
        return input.held != nullptr && input.held->hasRank && m_node.is(traits::takesShape) &&
               input.tensor->shape == shapes::vectorOf(input.held->rank());
    }

    void byRule() {
        const auto isSymbolic = [&](const InferredInput& input) {
            return hasSymbol(input.tensor->shape) || (takesHeld(input) && hasSymbol(*input.held));
        };
        const bool hasSymbols = std::ranges::any_of(m_inputs, isSymbolic);
        if (!hasSymbols && !m_node.is(traits::takesShape) && m_node.op != ops::ResourceGather) {
            std::vector<const TensorInfo*> tensors;
            std::ranges::transform(m_inputs, std::back_inserter(tensors), &InferredInput::tensor);
            m_result.outputs = applyRule(m_node, tensors);
        } else {
            m_result.outputs = plainOutputs(m_node, translated([](Dim dim) { return std::max(dim, shapes::unknown); }));
        }
        for (TensorInfo& output : m_result.outputs) {
            if (!m_node.is(traits::givesValue) || !output.shape.isFullyKnown() ||
                (output.elements && !std::ranges::all_of(*output.elements, &shapes::Element::has_value))) {
                output.elements.reset();
            }
        }
        const auto isOpen = [](const TensorInfo& output) {
            return output.shape.hasRank && !output.shape.isFullyKnown();
        };
        if (hasSymbols && !m_node.is(traits::forgetsSizes) && std::ranges::any_of(m_result.outputs, isOpen)) {
            addSymbols();
        }
    }

    void addSymbols() {
        StandIns standIns;
        const std::vector<TensorInfo> numbered =
            plainOutputs(m_node, translated([&](Dim dim) {
                             for (const auto& [first, second] : m_result.equalities) {
                                 dim = dim == std::min(first, second) && std::max(first, second) >= 0
                                           ? std::max(first, second)
                                       : dim == second && isSymbol(second) ? first
                                                                           : dim;
                             }
                             return standIns.numberFor(dim);
                         }));
        for (std::size_t port = 0; port < m_result.outputs.size(); ++port) {
            Dims& dims = m_result.outputs[port].shape.dims;
            const Dims& numbers = numbered[port].shape.dims;
            for (std::size_t axis = 0; numbers.size() == dims.size() && axis < dims.size(); ++axis) {
                dims[axis] = dims[axis] < 0 ? standIns.symbolFor(numbers[axis]) : dims[axis];
            }
        }
        // Batches that differ make the rule give up, though the matrices are as they were.
        Dims& dims = m_result.outputs.front().shape.dims;
        if (m_node.op == ops::BatchMatMulV2 && m_inputs.size() == 2 && dims.size() > 2 && shape(0).rank() >= 2 &&
            shape(1).rank() >= 2) {
            dims = shapes::broadcastShapes(shapes::part(shape(0), 0, -2), shapes::part(shape(1), 0, -2)).dims;
            dims.push_back(shapes::dimAt(shape(0), m_node.attr("adj_x").isTrue() ? -1 : -2));
            dims.push_back(shapes::dimAt(shape(1), m_node.attr("adj_y").isTrue() ? -2 : -1));
        }
    }

    [[nodiscard]] const Shape& recorded(std::size_t port) const {
        static const Shape none;
        const bool isPromised = m_node.is(traits::functionalControl);
        const std::vector<Shape>& all = m_node.attr(isPromised ? "output_shapes" : "_output_shapes").asList().shapes;
        return port < all.size() && all[port].rank() <= shapes::maxRank ? all[port] : none;
    }

    /// The file's record has what Python was told too, so it serves only where TensorFlow has another source.
    void addRecorded() {
        const auto isOpaque = [](const InferredInput& input) {
            return input.tensor->type == DataType::Resource && input.tensor->heldType == DataType::Invalid;
        };
        const bool isCall = m_node.is(OpFamily::PartitionedCall);
        if (isCall || (!m_inputs.empty() && std::ranges::none_of(m_inputs, isOpaque) &&
                       shapes::allRules().find(m_node.op) != nullptr)) {
            return;
        }
        for (std::size_t port = 0; TensorInfo & output : m_result.outputs) {
            if (output.type == DataType::Resource) {
                output.shape = m_node.is(OpFamily::Arg) ? Shape::scalar() : output.shape;
            } else if (!output.shape.hasRank) {
                output.shape = recorded(port);
                std::ranges::replace_if(output.shape.dims, isSymbol, shapes::unknown);
            }
            ++port;
        }
    }

    void followHeldSizes() {
        if (m_inputs.empty() || !m_node.is(traits::carriesSizes)) {
            return;
        }
        if (isOneOf(m_node.op, {ops::Shape, ops::ShapeN})) {
            std::ranges::transform(m_inputs, std::back_inserter(m_result.held),
                                   [](const InferredInput& input) { return input.tensor->shape; });
        } else if (isInteger(outputType(m_node, 0))) {
            m_result.held = {heldByResult()};
        }
    }

    [[nodiscard]] Shape heldByResult() const {
        if (m_node.op == ops::Pack) {
            Dims sizes;
            for (std::size_t i = 0; i < m_inputs.size(); ++i) {
                if (shape(i).rank() > 0) {
                    return {};
                }
                // Symbols do not pass.
                sizes.push_back(std::max(shapes::dimAt(held(i), 0), shapes::unknown));
            }
            return Shape::of(std::move(sizes));
        }
        if (m_node.op == ops::ConcatV2) {
            Shape sizes = Shape::scalar();
            for (std::size_t i = 0; i + 1 < m_inputs.size(); ++i) {
                sizes = sizes.rank() > shapes::maxRank ? Shape() : shapes::joined(sizes, held(i));
            }
            return sizes.rank() > shapes::maxRank ? Shape() : sizes;
        }
        const Shape whole = held(0);
        if (m_node.op == ops::Slice) {
            const shapes::Element first = scalar(1);
            const shapes::Element count = scalar(2);
            const bool fits = first >= 0 && first <= whole.rank() && count >= -1 && count <= whole.rank();
            return fits ? shapes::part(whole, *first, count == -1 ? whole.rank() : *first + *count) : Shape();
        }
        if (m_node.op == ops::StridedSlice) {
            const auto mask = [&](const char* name) { return m_node.attr(name).asInt() != 0; };
            if (!scalar(1) || !scalar(2) || scalar(3) != 1 || mask("ellipsis_mask") || mask("new_axis_mask") ||
                mask("shrink_axis_mask")) {
                return {};
            }
            return shapes::part(whole, mask("begin_mask") ? 0 : *scalar(1),
                                mask("end_mask") ? whole.rank() : std::min<Dim>(*scalar(2), whole.rank()));
        }
        return whole;
    }

    const Node& m_node;
    Inputs m_inputs;
    Inferred m_result;
};

} // namespace

std::vector<TensorInfo> plainOutputs(const Node& node, std::span<const TensorInfo> inputs) {
    std::vector<const TensorInfo*> pointers;
    std::ranges::transform(inputs, std::back_inserter(pointers), [](const TensorInfo& each) { return &each; });
    std::vector<TensorInfo> outputs = applyRule(node, pointers);
    outputs.resize(std::max<std::size_t>(outputs.size(), 1));
    return outputs;
}

Inferred inferAsGrappler(const Node& node, std::span<const InferredInput> inputs) {
    return NodeInference(node, inputs).run();
}

} // namespace jitscope
