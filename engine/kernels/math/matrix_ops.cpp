#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/math/einsum.h"
#include "engine/kernels/math/epilogue.h"
#include "engine/kernels/registry.h"

namespace jitscope::kernels {
namespace {

class MatMul final : public Kernel {
public:
    explicit MatMul(const Node& node)
        : m_transposes{node.attr("transpose_a").isTrue(), node.attr("transpose_b").isTrue()}, m_epilogue(node) {}

    void compute(Context& context) override {
        const Tensor a = widened(context.input(0, 2));
        const Tensor b = widened(context.input(1, 2));
        m_epilogue.prepare(context, b.dim(m_transposes.b ? 0 : 1));
        require(!m_epilogue.normalizes(), "cannot fuse a batch normalisation into a matrix product");
        Tensor product = m_product.multiply(a, b, m_transposes, m_epilogue.bias());
        context.setOutput(0,
                          cast(m_epilogue.finish(context, std::move(product)),
                               context.node.op.name() == "SparseMatMul" ? DataType::Float32 : context.input(0).type()));
    }

private:
    Transposes m_transposes;
    Epilogue m_epilogue;
    MatrixProduct m_product;
};

class BatchMatMul final : public Kernel {
public:
    explicit BatchMatMul(const Node& node)
        : m_adjoints{node.attr("adj_x").isTrue(), node.attr("adj_y").isTrue()},
          m_type(node.attr(node.attr("Tout") ? "Tout" : "T").asType()) {}

    void compute(Context& context) override {
        const auto operand = [&](int index, bool isAdjoint) {
            const Tensor x = cast(context.input(index), m_type);
            return isAdjoint && isComplex(m_type) ? unary(UnaryOp::Conj, x) : x;
        };
        Tensor product = m_product.multiply(operand(0, m_adjoints.a), operand(1, m_adjoints.b), m_adjoints);
        int input = 2;
        for (const std::string& fused : context.node.attr("fused_ops").asList().strings) {
            require(isOneOf(fused, {"Mul", "Add"}) && input < context.inputCount(), "cannot fuse ", printable(fused));
            product =
                binary(fused == "Mul" ? BinaryOp::Mul : BinaryOp::Add, std::move(product), context.input(input++));
        }
        context.setOutput(0, std::move(product));
    }

private:
    Transposes m_adjoints;
    DataType m_type;
    MatrixProduct m_product;
};

class Einsum final : public Kernel {
public:
    explicit Einsum(const Node& node) : m_equation(node.attr("equation").asString()) {}

    void compute(Context& context) override { context.setOutput(0, einsum(m_equation, context.inputs, m_product)); }

private:
    std::string m_equation;
    MatrixProduct m_product;
};

void cross(Context& context) {
    const Tensor a = widened(context.input(0));
    const Tensor b = widened(context.input(1));
    requireDims(b, a.dims(), "b");
    require(a.rank() > 0 && a.dims().back() == 3, "the last axis of ", a.dims(), " must have three entries");
    const auto term = [&](int i, int j) { return sliceAxis(a, a.rank() - 1, i, 1) * sliceAxis(b, b.rank() - 1, j, 1); };
    const std::array parts{term(1, 2) - term(2, 1), term(2, 0) - term(0, 2), term(0, 1) - term(1, 0)};
    context.setOutput(0, cast(concatenate(parts, -1), context.input(0).type()));
}

} // namespace

void registerMatrixOps(Registry& registry) {
    registry.beginFamily("Matrix products");
    registry.add<MatMul>("MatMul", types::numbers);
    registry.add<MatMul>("_FusedMatMul", types::floats);
    registry.add<MatMul>("SparseMatMul", {DataType::Float32, DataType::BFloat16}, "Ta");
    registry.add<BatchMatMul>("BatchMatMul", types::numbers);
    registry.add<BatchMatMul>("BatchMatMulV2", types::numbers);
    registry.add<BatchMatMul>("_MklFusedBatchMatMulV2", types::float32);
    registry.add<BatchMatMul>("BatchMatMulV3", types::numbers, "Tout");
    registry.add<Einsum>("Einsum", types::numbers);
    registry.add<Einsum>("XlaEinsum", types::numbers);
    registry.add("Cross", types::reals, cross);
}

} // namespace jitscope::kernels
