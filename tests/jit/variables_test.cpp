#include "engine/graph/basics/text.h"
#include "engine/kernels/core/elementwise.h"
#include "tests/jit/jit_support.h"
#include "tests/support/test.h"

#include <algorithm>

namespace jitscope {
namespace {

using test::addOp;
using test::Compiled;
using test::Sample;
using test::Symbol;

/// Ops on three variables, each of which waits for the one before.
struct Program {
    explicit Program(unsigned seed) : sample(seed) {
        for (auto& cell : cells) {
            cell = std::make_shared<TensorCell>();
            cell->value = sample.randomTensor({4, 5});
            handles.push_back(sample.variable(cell));
        }
    }

    Symbol then(OpType op, const std::vector<Symbol>& inputs) {
        const Symbol added = addOp(op, inputs, AttrMap({{"dtype", AttrValue::ofType(DataType::Float32)}}));
        (*sample.graph)[added.tensor.node].controlInputs =
            std::exchange(sample.program.ports.targets, {added.tensor.node});
        return added;
    }

    /// The results of two steps and then the variables, which it leaves as they were.
    std::vector<double> outcomeOf(runtime::Executable& executable) const {
        std::vector<Tensor> before;
        std::ranges::transform(cells, std::back_inserter(before), [](const auto& cell) { return cell->value; });
        std::vector<Tensor> seen = executable.run(sample.feeds);
        std::ranges::copy(executable.run(sample.feeds), std::back_inserter(seen));
        for (std::size_t i = 0; i < cells.size(); ++i) {
            seen.push_back(std::exchange(cells[i]->value, before[i]));
        }
        std::vector<double> numbers;
        for (const Tensor& tensor : seen) {
            std::ranges::copy(tensor.values<float>(), std::back_inserter(numbers));
        }
        return numbers;
    }

    Sample sample;
    std::array<std::shared_ptr<TensorCell>, 3> cells;
    std::vector<Symbol> handles;
};

} // namespace

class VariablesTest : public QObject {
    Q_OBJECT
private slots:
    void readsAndWritesKeepTheirOrder() {
        for (unsigned seed = 1; seed <= 40; ++seed) {
            Program program(seed);
            Sample& sample = program.sample;
            Symbol value = sample.feed({4, 5});
            for (int step = 0; step < 12; ++step) {
                const Symbol handle = program.handles[sample.random() % 3];
                const auto kind = sample.random() % 7;
                if (kind < 3) {
                    program.then(
                        std::array{ops::AssignVariableOp, ops::AssignAddVariableOp, ops::AssignSubVariableOp}[kind],
                        {handle, value});
                } else if (kind == 3) {
                    program.then(ops::ResourceScatterAdd, {handle, sample.integers({3, 0, 3, 1}), value});
                } else {
                    value = kind == 4 ? program.then(ops::ResourceGather, {handle, sample.integers({1, 1, 0, 2})})
                                      : addOp(ops::Sub, {program.then(ops::ReadVariableOp, {handle}), value});
                    sample.fetch(value);
                }
            }
            Compiled compiled(sample);
            kernels::Resources resources;
            runtime::Executable opByOp(sample.program, resources);
            QVERIFY2(program.outcomeOf(compiled.executable) == program.outcomeOf(opByOp),
                     concat("seed ", seed).c_str());
            sample.feeds[1] = sample.feeds[0];
            QVERIFY2(program.outcomeOf(compiled.executable) == program.outcomeOf(opByOp),
                     concat("two handles of one variable, seed ", seed).c_str());
        }
    }

    void anUpdateOverwritesOnlyWhatNobodyElseHolds() {
        Program program(1);
        const Symbol change = program.sample.feed({4, 5});
        program.then(ops::AssignAddVariableOp, {program.handles[0], change});
        program.sample.fetch(program.then(ops::ReadVariableOp, {program.handles[1]}));
        program.then(ops::AssignSubVariableOp, {program.handles[1], change});
        Compiled compiled(program.sample);
        Tensor& first = program.cells[0]->value;
        const auto numbersOf = [](const Tensor& x) { return std::vector(x.data<float>(), x.data<float>() + x.size()); };
        const std::vector<float> second = numbersOf(program.cells[1]->value);
        const std::vector<float> sum =
            numbersOf(kernels::binary(kernels::BinaryOp::Add, first, program.sample.feeds[3]));
        const std::byte* const place = first.bytes();
        QCOMPARE(numbersOf(compiled.executable.run(program.sample.feeds).at(0)), second);
        QCOMPARE(first.bytes(), place);
        QCOMPARE(numbersOf(first), sum);

        const Tensor held = first;
        compiled.executable.run(program.sample.feeds);
        QCOMPARE(numbersOf(held), sum);
        QCOMPARE(numbersOf(first), numbersOf(kernels::binary(kernels::BinaryOp::Add, held, program.sample.feeds[3])));
    }

    void anUpdateMayReadItsVariableInAnotherOrder() {
        Program program(1);
        Sample& sample = program.sample;
        const Symbol handle = program.handles[0];
        const Symbol turned =
            addOp(ops::ReverseV2, {program.then(ops::ReadVariableOp, {handle}), sample.integers({0})});
        program.then(ops::AssignAddVariableOp, {handle, turned});
        Compiled compiled(sample);
        const Tensor before = program.cells[0]->value.clone();
        compiled.executable.run(sample.feeds);
        for (std::int64_t i = 0; i < before.size(); ++i) {
            QCOMPARE(program.cells[0]->value.data<float>()[i],
                     before.data<float>()[i] + before.data<float>()[((3 - (i / 5)) * 5) + (i % 5)]);
        }
    }

    void anUpdateWithMomentumIsOneLoop() {
        Program program(1);
        const Symbol gradient = program.sample.feed({4, 5});
        const Symbol velocity = program.handles[0];
        const Symbol change = addOp(ops::Sub, {gradient, program.then(ops::ReadVariableOp, {velocity})});
        program.then(ops::AssignAddVariableOp, {velocity, addOp(ops::Mul, {change, program.sample.number(0.125F)})});
        program.then(ops::AssignSubVariableOp, {program.handles[1], program.then(ops::ReadVariableOp, {velocity})});
        Compiled compiled(program.sample);
        kernels::Resources resources;
        runtime::Executable opByOp(program.sample.program, resources);
        QVERIFY(program.outcomeOf(compiled.executable) == program.outcomeOf(opByOp));
        const auto isLoop = [](const jit::KernelReport& kernel) { return !kernel.llvmIr.empty(); };
        QCOMPARE(std::ranges::count_if(compiled.report().kernels, isLoop), 1);
    }
};
JITSCOPE_TEST(VariablesTest);

} // namespace jitscope

#include "variables_test.moc"
