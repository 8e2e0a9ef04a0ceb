#pragma once

#include "engine/jit/compiler.h"
#include "engine/runtime/gradient_rules.h"

#include <random>
#include <string>

namespace jitscope::test {

using runtime::addOp;
using runtime::Symbol;

/// A graph under construction, with a value for each of its feeds.
class Sample {
public:
    explicit Sample(unsigned seed = 1, std::shared_ptr<const Library> library = std::make_shared<Library>());

    /// Floats are normal; integers are small.
    Tensor randomTensor(const Dims& dims, DataType type = DataType::Float32);
    Symbol feed(Tensor value);
    Symbol feed(const Dims& dims, DataType type = DataType::Float32) { return feed(randomTensor(dims, type)); }
    Symbol constant(const Tensor& value);
    Symbol weights(const Dims& dims) { return constant(randomTensor(dims)); }
    Symbol number(float value) { return constant(Tensor::scalar(value)); }
    Symbol integer(int value) { return constant(Tensor::scalar(value)); }
    Symbol integers(const Dims& values);
    /// Feeds a handle to the cell.
    Symbol variable(const std::shared_ptr<TensorCell>& cell);
    void fetch(Symbol result) { program.ports.fetches.push_back(result.tensor); }

    std::mt19937 random;
    std::shared_ptr<Graph> graph;
    runtime::Program program;
    std::vector<Tensor> feeds;
};

/// A sample, compiled whole.
struct Compiled {
    explicit Compiled(const Sample& sample, jit::CompilerOptions options = {});

    [[nodiscard]] jit::UnitReport report() const { return compiler.reports().at(0); }
    /// The titles of its steps, one a line.
    [[nodiscard]] std::string steps() const;

    kernels::Resources resources;
    jit::Compiler compiler;
    runtime::Executable executable;
};

AttrValue intsAttr(const Dims& values);

/// Runs the sample op by op too, and describes the first difference; empty if there is none.
std::string differenceFromOpByOp(const Sample& sample, Compiled& compiled, double tolerance = 1e-4);

} // namespace jitscope::test
