#include "engine/graph/basics/text.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/data/families.h"
#include "engine/kernels/data/text_values.h"
#include "engine/kernels/state/handles.h"

#include <algorithm>
#include <cstdio>

namespace jitscope::kernels {
namespace {

/// The inputs after the first, each as "[1 2 3...]".
std::string describeData(const Context& context) {
    const std::int64_t limit = context.attr("summarize").asInt();
    std::vector<std::string> parts;
    for (const Tensor& data : context.inputs.subspan(1)) {
        std::vector<std::string> elements;
        const std::int64_t count = limit < 0 || data.rank() == 0 ? data.size() : std::min(limit, data.size());
        for (std::int64_t i = 0; i < count; ++i) {
            elements.push_back(elementText(data, i));
        }
        parts.push_back(concat('[', join(elements, " "), count < data.size() ? "...]" : "]"));
    }
    return join(parts, " ");
}

void assertTrue(Context& context) {
    if (!context.input(0).item<bool>()) {
        fail("assertion failed: ", describeData(context));
    }
}

void checkNumerics(Context& context) {
    const auto has = [&](UnaryOp test) {
        const Tensor found = unary(test, context.input(0));
        return std::ranges::any_of(found.values<bool>(), std::identity());
    };
    const bool hasInfinity = has(UnaryOp::IsInf);
    const bool hasNan = has(UnaryOp::IsNan);
    require(!hasInfinity && !hasNan, context.attr("message").asString(), " : Tensor had ", hasInfinity ? "Inf" : "",
            hasInfinity && hasNan ? " and " : "", hasNan ? "NaN" : "", " values");
    context.setOutput(0, context.take(0));
}

/// Always on stderr, where it cannot be taken for a result.
void show(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
        std::fputs(concat("model prints: ", printable(line), '\n').c_str(), stderr);
    }
}

class Print : public Kernel {
public:
    explicit Print(const Node& node) : m_timesLeft(node.attr("first_n").asInt()) {}

    void compute(Context& context) override {
        if (m_timesLeft != 0) {
            m_timesLeft -= m_timesLeft > 0 ? 1 : 0;
            show(context.attr("message").asString() + describeData(context));
        }
        context.setOutput(0, context.take(0));
    }

private:
    std::int64_t m_timesLeft;
};

void printText(Context& context) {
    require(!context.attr("output_stream").asString().starts_with("file:"), "a model may not write a file");
    show(context.input(0).item<std::string>());
}

} // namespace

void registerDiagnostics(Registry& registry) {
    registry.beginFamily("Checks and printing");
    registry.add("Assert", types::all, assertTrue, "");
    registry.add("CheckNumerics", types::floats, checkNumerics);
    registry.add("CheckNumericsV2", types::floats, checkNumerics);
    registry.add<Print>("Print", types::all);
    registry.add("PrintV2", types::string, printText);
    registry.add("ToBool", types::reals | types::boolean | types::string,
                 [](Context& context) { context.setOutput(0, Tensor::scalar(isTruthy(context.input(0)))); });
}

} // namespace jitscope::kernels
