#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/eigen/matrices.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <unsupported/Eigen/SpecialFunctions>

#include <algorithm>

/// The functions behind probability distributions, computed in float64.
namespace jitscope::kernels {
namespace {

using Arguments = std::array<double, 3>;
using SpecialFunction = double (*)(const Arguments&);

class Special final : public Kernel {
public:
    explicit Special(const Node& node);

    void compute(Context& context) override {
        Dims dims;
        for (int i = 0; i < context.inputCount(); ++i) {
            dims = geometry::broadcastDims(dims, context.input(i).dims());
        }
        std::vector<Tensor> operands;
        for (const Tensor& input : context.inputs) {
            operands.push_back(broadcastTo(cast(input, DataType::Float64), dims));
        }
        require(operands.size() <= Arguments().size(), "the node has too many inputs");
        Tensor result(DataType::Float64, dims);
        auto* out = result.mutableData<double>();
        parallelFor(result.size(), 500, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t i = begin; i < end; ++i) {
                Arguments arguments{};
                std::ranges::transform(operands, arguments.begin(),
                                       [i](const Tensor& x) { return x.data<double>()[i]; });
                out[i] = m_function(arguments);
            }
        });
        context.setOutput(0, cast(std::move(result), context.input(0).type()));
    }

private:
    SpecialFunction m_function;
};

namespace math = Eigen::numext;

const std::map<std::string_view, SpecialFunction>& specialFunctions() {
    static const std::map<std::string_view, SpecialFunction> functions{
        {"BesselI0", [](const Arguments& x) { return math::bessel_i0(x[0]); }},
        {"BesselI0e", [](const Arguments& x) { return math::bessel_i0e(x[0]); }},
        {"BesselI1", [](const Arguments& x) { return math::bessel_i1(x[0]); }},
        {"BesselI1e", [](const Arguments& x) { return math::bessel_i1e(x[0]); }},
        {"BesselJ0", [](const Arguments& x) { return math::bessel_j0(x[0]); }},
        {"BesselJ1", [](const Arguments& x) { return math::bessel_j1(x[0]); }},
        {"BesselK0", [](const Arguments& x) { return math::bessel_k0(x[0]); }},
        {"BesselK0e", [](const Arguments& x) { return math::bessel_k0e(x[0]); }},
        {"BesselK1", [](const Arguments& x) { return math::bessel_k1(x[0]); }},
        {"BesselK1e", [](const Arguments& x) { return math::bessel_k1e(x[0]); }},
        {"BesselY0", [](const Arguments& x) { return math::bessel_y0(x[0]); }},
        {"BesselY1", [](const Arguments& x) { return math::bessel_y1(x[0]); }},
        {"Igamma", [](const Arguments& x) { return math::igamma(x[0], x[1]); }},
        {"Igammac", [](const Arguments& x) { return math::igammac(x[0], x[1]); }},
        {"IgammaGradA", [](const Arguments& x) { return math::igamma_der_a(x[0], x[1]); }},
        {"RandomGammaGrad", [](const Arguments& x) { return math::gamma_sample_der_alpha(x[0], x[1]); }},
        {"Zeta", [](const Arguments& x) { return math::zeta(x[0], x[1]); }},
        {"Polygamma", [](const Arguments& x) { return math::polygamma(x[0], x[1]); }},
        {"Betainc", [](const Arguments& x) { return math::betainc(x[0], x[1], x[2]); }},
    };
    return functions;
}

Special::Special(const Node& node) : m_function(specialFunctions().at(node.op.name())) {}

} // namespace

void registerSpecialOps(Registry& registry) {
    registry.beginFamily("Elementwise");
    for (const auto& [op, function] : specialFunctions()) {
        registry.add<Special>(op, types::floats);
    }
}

} // namespace jitscope::kernels
