#include "tests/jit/jit_support.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"

namespace jitscope::test {

Sample::Sample(unsigned seed, std::shared_ptr<const Library> library)
    : random(seed), graph(std::make_shared<Graph>(std::move(library))), program{.graph = graph} {}

Tensor Sample::randomTensor(const Dims& dims, DataType type) {
    Tensor tensor(DataType::Float32, dims);
    std::normal_distribution<float> normal;
    for (float& element : tensor.mutableValues<float>()) {
        element = isFloating(type) ? normal(random) : static_cast<float>(random() % (type == DataType::Bool ? 2 : 7));
    }
    return kernels::cast(tensor, type);
}

Symbol Sample::feed(Tensor value) {
    const AttrMap attrs({{"T", AttrValue::ofType(value.type())}});
    program.ports.feeds.push_back(
        {graph->add({.name = concat("feed", feeds.size()), .op = ops::_Arg, .attrs = attrs})});
    feeds.push_back(std::move(value));
    return {graph.get(), program.ports.feeds.back()};
}

Symbol Sample::constant(const Tensor& value) {
    const AttrMap attrs(
        {{"dtype", AttrValue::ofType(value.type())}, {"value", AttrValue::ofTensor(value.toLiteral())}});
    return {graph.get(), {graph->add({.name = concat("constant", graph->size()), .op = ops::Const, .attrs = attrs})}};
}

Symbol Sample::integers(const Dims& values) {
    return constant(Tensor::ofIntegers(DataType::Int32, {values.rank()}, {values.begin(), values.end()}));
}

Symbol Sample::variable(const std::shared_ptr<TensorCell>& cell) {
    return feed(Tensor::ofPayload(DataType::Resource, cell));
}

Compiled::Compiled(const Sample& sample, jit::CompilerOptions options)
    : compiler(std::move(options)), executable(compiler.compileWhole(sample.program), resources) {}

std::string Compiled::steps() const {
    std::vector<std::string> titles;
    for (const jit::KernelReport& kernel : report().kernels) {
        titles.push_back(kernel.title);
    }
    return join(titles, "\n");
}

AttrValue intsAttr(const Dims& values) { return AttrValue::ofList({.ints = {values.begin(), values.end()}}); }

std::string differenceFromOpByOp(const Sample& sample, Compiled& compiled, double tolerance) {
    kernels::Resources resources;
    const std::vector<Tensor> wanted = runtime::Executable(sample.program, resources).run(sample.feeds);
    const std::vector<Tensor> got = compiled.executable.run(sample.feeds);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (got[i].describe() != wanted[i].describe()) {
            return concat("result ", i, " is ", got[i].describe(), ", not ", wanted[i].describe());
        }
        for (std::int64_t k = 0; k < wanted[i].size(); ++k) {
            const double a = got[i].numberAt(k);
            const double b = wanted[i].numberAt(k);
            if (a != b && !(std::isnan(a) && std::isnan(b)) && !(std::abs(a - b) <= tolerance * (1 + std::abs(b)))) {
                return concat("element ", k, " of result ", i, " is ", std::to_string(a), ", not ", std::to_string(b),
                              '\n', compiled.report().ir);
            }
        }
    }
    return {};
}

} // namespace jitscope::test
