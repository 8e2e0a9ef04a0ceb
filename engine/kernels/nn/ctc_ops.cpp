#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>

/// Graves et al., "Connectionist temporal classification" (2006). Logits are [time, batch, classes].
namespace jitscope::kernels {
namespace {

using Labels = std::vector<std::int64_t>;

Labels lengthsOf(const Tensor& lengths, const Tensor& logits) {
    requireDims(lengths, {logits.dim(1)}, "sequence_length");
    require(logits.dim(2) > 0, "there must be at least one class");
    Labels each = lengths.toIntegers();
    for (const std::int64_t length : each) {
        require(length >= 0 && length <= logits.dim(0), "the sequence length ", length, " is out of range [0, ",
                logits.dim(0), "]");
    }
    return each;
}

/// Of two logarithms.
double logOfSum(double a, double b) {
    if (a == -HUGE_VAL || b == -HUGE_VAL) {
        return a == -HUGE_VAL ? b : a;
    }
    return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// The labels of each sequence. The blank is the last class, and it may only follow them.
std::vector<Labels> labelsOf(const Context& context, const Tensor& logits) {
    const Labels values = context.input(2, 1).toIntegers();
    requireDims(context.input(1), {std::ssize(values), 2}, "labels_indices");
    const Labels places = context.input(1).toIntegers();
    std::vector<Labels> labels(static_cast<std::size_t>(logits.dim(1)));
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::int64_t sequence = places[2 * i];
        require(sequence >= 0 && sequence < logits.dim(1), "a label belongs to the sequence ", sequence, " of ",
                logits.dim(1));
        Labels& own = labels[sequence];
        if (!context.attr("preprocess_collapse_repeated").isTrue() || own.empty() || own.back() != values[i]) {
            own.push_back(values[i]);
        }
    }
    const std::int64_t blank = logits.dim(2) - 1;
    for (Labels& own : labels) {
        while (!own.empty() && own.back() >= blank) {
            own.pop_back();
        }
        for (const std::int64_t label : own) {
            require(label >= 0 && label < blank, "the label ", label, " is out of range [0, ", blank, ")");
        }
    }
    return labels;
}

/// The ways to spell one sequence's labels, which pass through a blank before, between and after them.
class Alignments {
public:
    /// `logChances` has a row of classes for each step, `rowStep` apart.
    Alignments(const Labels& labels, std::int64_t blank, bool mergesRepeats, const double* logChances,
               std::int64_t steps, std::int64_t rowStep)
        : m_states((2 * labels.size()) + 1, blank), m_mergesRepeats(mergesRepeats), m_logChances(logChances),
          m_steps(steps), m_rowStep(rowStep) {
        for (std::size_t i = 0; i < labels.size(); ++i) {
            m_states[(2 * i) + 1] = labels[i];
        }
    }

    /// Gives the loss, and writes its gradient in the layout of the chances.
    double differentiate(double* gradient, std::int64_t classes, const Job& job) const {
        const Tensor ahead = sweep(false, job);
        const Tensor behind = sweep(true, job);
        const std::int64_t count = std::ssize(m_states);
        const auto through = [&](std::int64_t step, std::int64_t state) {
            return ahead.data<double>()[(step * count) + state] + behind.data<double>()[(step * count) + state] +
                   logChance(step, state);
        };
        double total = -HUGE_VAL;
        for (std::int64_t state = 0; state < count; ++state) {
            total = logOfSum(total, through(0, state));
        }
        for (std::int64_t step = 0; step < m_steps; ++step) {
            const double* row = m_logChances + (step * m_rowStep);
            std::transform(row, row + classes, gradient + (step * m_rowStep),
                           [&](double x) { return std::isnan(total) ? total : std::exp(x); });
            for (std::int64_t state = 0; state < count && total != -HUGE_VAL; ++state) {
                gradient[(step * m_rowStep) + m_states[state]] -= std::exp(through(step, state) - total);
            }
        }
        return -total;
    }

private:
    [[nodiscard]] double logChance(std::int64_t step, std::int64_t state) const {
        return m_logChances[(step * m_rowStep) + m_states[state]];
    }

    /// For each step and state, the logarithm of the chance of all the steps before it, or after it.
    [[nodiscard]] Tensor sweep(bool isBackwards, const Job& job) const {
        const std::int64_t count = std::ssize(m_states);
        Tensor table(DataType::Float64, {m_steps, count});
        auto* const entries = table.mutableData<double>();
        const auto stepAt = [&](std::int64_t t) { return isBackwards ? m_steps - 1 - t : t; };
        const auto stateAt = [&](std::int64_t s) { return isBackwards ? count - 1 - s : s; };
        for (std::int64_t t = 0; t < m_steps; ++t) {
            job.throwIfStopped();
            for (std::int64_t s = 0; s < count; ++s) {
                double sum = t == 0 && s < 2 ? 0 : -HUGE_VAL;
                const bool isLabel = s % 2 == 1;
                const bool stays = m_mergesRepeats || !isLabel;
                const bool skips =
                    isLabel && s > 1 && (!m_mergesRepeats || m_states[stateAt(s)] != m_states[stateAt(s - 2)]);
                for (std::int64_t from = std::max<std::int64_t>(s - (skips ? 2 : 1), 0);
                     t > 0 && from < s + (stays ? 1 : 0); ++from) {
                    sum = logOfSum(sum, entries[(stepAt(t - 1) * count) + stateAt(from)] +
                                            logChance(stepAt(t - 1), stateAt(from)));
                }
                entries[(stepAt(t) * count) + stateAt(s)] = sum;
            }
        }
        return table;
    }

    Labels m_states;
    bool m_mergesRepeats;
    const double* m_logChances;
    std::int64_t m_steps;
    std::int64_t m_rowStep;
};

void loss(Context& context) {
    const Tensor logits = cast(context.input(0, 3), DataType::Float64);
    const Labels lengths = lengthsOf(context.input(3), logits);
    const std::vector<Labels> labels = labelsOf(context, logits);
    const Tensor shifted = logits - reduce(Reduction::Max, logits, {2}, true);
    const Tensor logChances =
        shifted - unary(UnaryOp::Log, reduce(Reduction::Sum, unary(UnaryOp::Exp, shifted), {2}, true));
    Tensor losses = Tensor::zeros(DataType::Float64, {logits.dim(1)});
    Tensor gradient = Tensor::zeros(DataType::Float64, logits.dims());
    const std::int64_t classes = logits.dim(2);
    for (std::int64_t i = 0; i < logits.dim(1); ++i) {
        const bool isTooLong = std::ssize(labels[i]) > lengths[i];
        require(!isTooLong || lengths[i] == 0 || context.attr("ignore_longer_outputs_than_inputs").isTrue(),
                "sequence ", i, " has ", labels[i].size(), " labels, and only ", lengths[i], " steps");
        if (!isTooLong && lengths[i] > 0) {
            losses.mutableData<double>()[i] =
                Alignments(labels[i], classes - 1, context.attr("ctc_merge_repeated").isTrue(),
                           logChances.data<double>() + (i * classes), lengths[i], logits.dim(1) * classes)
                    .differentiate(gradient.mutableData<double>() + (i * classes), classes, context.job);
        }
    }
    context.setOutput(0, cast(std::move(losses), context.input(0).type()));
    context.setOutput(1, cast(std::move(gradient), context.input(0).type()));
}

/// The best class of each step, without blanks, as a sparse tensor.
void decodeGreedily(Context& context) {
    const Tensor logits = cast(context.input(0, 3), DataType::Float64);
    const Labels lengths = lengthsOf(context.input(1), logits);
    const std::int64_t classes = logits.dim(2);
    const std::int64_t blank = context.attr("blank_index").asInt(-1);
    require(blank >= -classes && blank < classes, "blank_index ", blank, " is not one of ", classes, " classes");
    Labels places;
    Labels values;
    std::int64_t longest = 0;
    Tensor costs = Tensor::zeros(DataType::Float64, {logits.dim(1), 1});
    for (std::int64_t i = 0; i < logits.dim(1); ++i) {
        std::int64_t previous = -1;
        std::int64_t count = 0;
        for (std::int64_t step = 0; step < lengths[i]; ++step) {
            const double* row = logits.data<double>() + (((step * logits.dim(1)) + i) * classes);
            const std::int64_t best = std::max_element(row, row + classes) - row;
            costs.mutableData<double>()[i] -= row[best];
            const bool isRepeated = std::exchange(previous, best) == best && context.attr("merge_repeated").isTrue();
            if (best != (blank + classes) % classes && !isRepeated) {
                places.insert(places.end(), {i, count++});
                values.push_back(best);
            }
        }
        longest = std::max(longest, count);
    }
    context.setOutput(0, integerVector(DataType::Int64, places).reshaped({std::ssize(values), 2}));
    context.setOutput(1, integerVector(DataType::Int64, values));
    context.setOutput(2, integerVector(DataType::Int64, Dims{logits.dim(1), longest}));
    context.setOutput(3, cast(std::move(costs), context.input(0).type()));
}

} // namespace

void registerCtcOps(Registry& registry) {
    registry.beginFamily("Softmax and cross entropy");
    registry.add("CTCLoss", {DataType::Float32, DataType::Float64}, loss);
    registry.add("CTCGreedyDecoder", {DataType::Float32, DataType::Float64}, decodeGreedily);
}

} // namespace jitscope::kernels
