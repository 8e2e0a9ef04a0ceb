#include "engine/measure/numerics.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/tensors/tensor_memory.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/data/text_values.h"
#include "engine/runtime/statistics.h"

#include <algorithm>
#include <cmath>

namespace jitscope::measure {
namespace {

using runtime::shortNumber;

constexpr double infinite = HUGE_VAL;

bool isWithin(const Deviation& deviation, DataType type, double tolerance) {
    const double least = type == DataType::BFloat16 ? 1.0 / 32 : (type == DataType::Float16 ? 1.0 / 256 : 0);
    return deviation.error <= std::max(tolerance, least);
}

/// Complex numbers count as their two parts.
Tensor realNumbers(const Tensor& tensor) {
    if (!isComplex(tensor.type())) {
        return kernels::cast(tensor, DataType::Float64);
    }
    return kernels::cast(tensor, DataType::Complex128).reinterpreted(DataType::Float64, {2 * tensor.size()});
}

bool hasNoFiniteValue(const Tensor& tensor) {
    if (tensor.empty() || (!isFloating(tensor.type()) && !isComplex(tensor.type()))) {
        return false;
    }
    const Tensor numbers = realNumbers(tensor);
    return std::ranges::none_of(numbers.values<double>(), [](double number) { return std::isfinite(number); });
}

/// The error and the position of the worst element.
std::pair<double, std::int64_t> compareInexact(const Tensor& value, const Tensor& reference) {
    const Tensor gotTensor = realNumbers(value);
    const Tensor wantedTensor = realNumbers(reference);
    const std::span got = gotTensor.values<double>();
    const std::span wanted = wantedTensor.values<double>();
    double squares = 0;
    for (const double number : wanted) {
        squares += std::isfinite(number) ? number * number : 0;
    }
    // A sum that cancels to nothing, such as the gradient of a bias before a normalisation, is all rounding noise.
    constexpr double smallestScale = 0.01;
    const double scale = std::max(std::sqrt(squares / double(wanted.size())), smallestScale);
    std::pair<double, std::int64_t> worst;
    for (std::size_t i = 0; i < got.size(); ++i) {
        if (got[i] != wanted[i] && !(std::isnan(got[i]) && std::isnan(wanted[i]))) {
            const double error = std::abs(got[i] - wanted[i]) / (std::abs(wanted[i]) + scale);
            worst = std::max(
                worst, {std::isnan(error) ? infinite : error, std::int64_t(i) / (isComplex(value.type()) ? 2 : 1)});
        }
    }
    return worst;
}

std::pair<double, std::int64_t> compareExact(const Tensor& value, const Tensor& reference) {
    std::int64_t position = 0;
    if (value.type() == DataType::String) {
        const std::span texts = value.values<std::string>();
        position = std::ranges::mismatch(texts, reference.values<std::string>()).in1 - texts.begin();
    } else {
        const std::byte* const first =
            std::mismatch(value.bytes(), value.bytes() + value.byteCount(), reference.bytes()).first;
        position = (first - value.bytes()) / std::int64_t(elementSize(value.type()));
    }
    return {position < value.size() ? infinite : 0, position};
}

struct Recorded {
    /// Its place among all values, in the order of running.
    std::size_t sequence = 0;
    std::vector<Tensor> outputs;
};
/// For each node, a value for each time that it ran.
using Recording = std::unordered_map<WrittenId, std::vector<Recorded>>;

class Recorder final : public runtime::WrittenObserver {
public:
    using WrittenObserver::WrittenObserver;

    Recording recording;
    bool isFull = false;

private:
    void observe(const Event& event) override {
        if (isFull || !event.isItself || !isComputeOp(written().graph[event.written])) {
            return;
        }
        Recorded recorded{.sequence = m_count++};
        for (const Tensor& output : event.outputs) {
            const bool isValue = output && !output.isReference() && output.type() != DataType::Variant;
            m_bytes += sizeof(Tensor) + (isValue ? output.byteCount() : 0);
            recorded.outputs.push_back(isValue ? output : Tensor());
        }
        recording[event.written].push_back(std::move(recorded));
        isFull = m_bytes > tensorMemory::limit() / 4;
    }

    std::size_t m_count = 0;
    std::size_t m_bytes = 0;
};

/// Compares each value at once, because compiled code reuses its buffers.
class Comparer final : public runtime::WrittenObserver {
public:
    Comparer(const Recording& reference, Numerics& result)
        : WrittenObserver(result.written), m_reference(reference), m_result(result) {}

private:
    void observe(const Event& event) override {
        const auto runs = m_reference.find(event.written);
        if (!event.isItself || runs == m_reference.end() || m_runsSeen[event.written] == runs->second.size()) {
            return;
        }
        const Recorded& recorded = runs->second[m_runsSeen[event.written]++];
        for (std::size_t port = 0; port < std::min(event.outputs.size(), recorded.outputs.size()); ++port) {
            const Tensor& value = event.outputs[port];
            if (!value || !recorded.outputs[port] || recorded.sequence >= m_firstSequence) {
                continue;
            }
            ++m_result.comparedValues;
            Deviation deviation = Deviation::between(value, recorded.outputs[port]);
            if (!isWithin(deviation, value.type(), m_result.tolerance)) {
                m_firstSequence = recorded.sequence;
                m_result.firstDifferent = {event.written, std::move(deviation)};
            }
        }
    }

    const Recording& m_reference;
    Numerics& m_result;
    std::unordered_map<WrittenId, std::size_t> m_runsSeen;
    std::size_t m_firstSequence = SIZE_MAX;
};

} // namespace

Deviation Deviation::between(const Tensor& value, const Tensor& reference) {
    const DataType type = reference.type();
    if (value.type() != type || value.dims() != reference.dims()) {
        return {infinite, concat("it is ", value.describe(), " instead of ", reference.describe())};
    }
    if (value.empty() || type == DataType::Resource || type == DataType::Variant) {
        return {};
    }
    const auto [error, position] =
        isFloating(type) || isComplex(type) ? compareInexact(value, reference) : compareExact(value, reference);
    if (error == 0) {
        return {};
    }
    return {error, concat("element ", position, " is ", kernels::elementText(value, position), " instead of ",
                          kernels::elementText(reference, position))};
}

bool Numerics::agrees() const {
    return incomparable.empty() && !firstDifferent && std::ranges::all_of(outputs, &Output::agrees);
}

std::string Numerics::verdict() const {
    const bool outputsAgree = std::ranges::all_of(outputs, &Output::agrees);
    if (outputsAgree && !firstDifferent && !incomparable.empty()) {
        return concat("Nothing could be compared: '", incomparable, "' has no finite value, compiled or not.");
    }
    const std::string start = concat(outputsAgree ? "The outputs agree within " : "The outputs differ by more than ",
                                     shortNumber(tolerance), ". ");
    if (firstDifferent) {
        const Node& node = written->graph[firstDifferent->node];
        return concat(start, "The first node that differs by more is '", node.name, "' (", node.op, "), by ",
                      shortNumber(firstDifferent->deviation.error), ": ", firstDifferent->deviation.worst, '.');
    }
    return concat(start, outputsAgree ? "So do " : "Yet with no rewrite and no fusion into convolutions they agree in ",
                  isPartial ? "the first " : "all ", counted(comparedValues, "value"), " of nodes.");
}

Numerics compareNumerics(const runtime::Trial& trial, Way way, double tolerance, const Job& job) {
    Numerics result{.way = way, .tolerance = tolerance};
    runtime::Feeds feeds;
    job.report("Comparing the outputs");
    {
        // First, so that code that cannot be compiled is refused before anything runs.
        Runner compiled(trial, way, job);
        result.written = compiled.session().prediction().painting.painted;
        feeds = gatherFeeds(compiled.session().inputs(), trial.sources, job).feeds;
        const std::vector<runtime::Output> outputs = compiled.session().step(feeds, job);
        for (const auto& [name, reference] : Runner(trial, Way::Off, job).session().step(feeds, job)) {
            const Deviation deviation = Deviation::between(outputs[result.outputs.size()].value, reference);
            result.outputs.push_back({name, deviation, isWithin(deviation, reference.type(), tolerance)});
            if (hasNoFiniteValue(reference)) {
                result.incomparable = name;
            }
        }
    }

    job.report("Comparing every node");
    runtime::Trial asWritten = trial;
    asWritten.options.optimize = false;
    Recorder recorder(result.written);
    Runner(asWritten, Way::Off, job).session().step(feeds, job, &recorder);
    result.isPartial = recorder.isFull;
    Comparer comparer(recorder.recording, result);
    Runner(asWritten, way, job, &comparer).session().step(feeds, job, &comparer);
    return result;
}

} // namespace jitscope::measure
