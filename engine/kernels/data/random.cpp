#include "engine/kernels/data/random.h"

#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/data/distributions.h"
#include "engine/kernels/data/families.h"
#include "engine/kernels/state/handles.h"

#include <farmhash.h>

/// The stateful and the two stateless forms of an op differ only in where their stream starts.
namespace jitscope::kernels {
namespace {

constexpr std::string_view sessionSeedKey = "random";
constexpr std::int32_t philoxAlgorithm = 1;
constexpr std::int32_t anyAlgorithm = 3;

/// It lives in the session, so a node goes on with its stream whichever fetches it is run for.
struct Stream : Payload {
    explicit Stream(Philox start) : position(start) {}
    [[nodiscard]] std::string describe() const override { return "a random stream"; }

    Philox position;
};

/// Null when the op has no input of that name.
const Tensor* findInput(const Context& context, std::string_view name) {
    const PortRange ports = portsOf(context.node, context.node.def->inputs, name);
    return ports.count == 0 ? nullptr : &context.input(ports.first);
}

void requirePhilox(const Tensor& algorithm) {
    const std::int64_t id = algorithm.toInteger();
    require(id == philoxAlgorithm || id == anyAlgorithm, "only the Philox algorithm is supported, not number ", id);
}

/// Users choose seeds such as (1, 2), so they are scrambled by one block of a fixed stream.
Philox streamFromSeed(const Tensor& seed) {
    requireDims(seed, {2}, "the seed");
    const std::vector<std::int64_t> parts = seed.toIntegers();
    const Philox::Block mixed =
        Philox{Philox::joined(0x3EC8F720, 0x02461E29), std::uint64_t(parts[0]), std::uint64_t(parts[1])}.block();
    return {.key = Philox::joined(mixed[0], mixed[1]), .counterHigh = Philox::joined(mixed[2], mixed[3])};
}

/// A stateful op moves on by `blocks`.
Philox streamOf(const Context& context, std::uint64_t blocks) {
    if (const Tensor* seed = findInput(context, "seed")) {
        return streamFromSeed(*seed);
    }
    if (const Tensor* key = findInput(context, "key")) {
        requirePhilox(*findInput(context, "alg"));
        const std::span counter = findInput(context, "counter")->values<std::uint64_t>();
        require(counter.size() >= 2, "the counter needs two elements");
        return {key->item<std::uint64_t>(), counter[0], counter[1]};
    }
    return takeFromNode(context, blocks);
}

template <Tensor (*draw)(Philox, DataType, const Dims&)> void drawFloats(Context& context) {
    const Dims dims = context.input(0).toDims();
    const Philox stream = streamOf(context, std::uint64_t(dims.count()) * blocksPerElement);
    context.setOutput(0, draw(stream, context.attr("dtype").asType(), dims));
}

void drawIntegers(Context& context) {
    const Dims dims = context.input(0).toDims();
    std::int64_t low = 0;
    std::uint64_t range = 0;
    if (const Tensor* minimum = findInput(context, "minval")) {
        low = minimum->toInteger();
        const std::int64_t high = findInput(context, "maxval")->toInteger();
        require(low < high || dims.count() == 0, "minval ", low, " must be less than maxval ", high);
        range = std::uint64_t(high) - std::uint64_t(low);
    }
    const Philox stream = streamOf(context, std::uint64_t(dims.count()) * blocksPerElement);
    context.setOutput(0, integerTensor(stream, outputType(context.node, 0), dims, low, range));
}

/// The parameters are the last input. The shape that a stateless op is given ends with theirs.
template <Tensor (*draw)(Philox, const Tensor&, std::int64_t)> void drawWithParameters(Context& context) {
    const Tensor& parameters = context.input(context.inputCount() - 1);
    const Dims dims = context.input(0).toDims() + (context.node.def->isStateful ? parameters.dims() : Dims());
    const int own = dims.rank() - parameters.rank();
    require(own >= 0 && dims.slice(own) == parameters.dims(), "the shape ", dims,
            " does not end with the parameters' shape ", parameters.dims());
    const Philox stream = streamOf(context, std::uint64_t(dims.count()) * blocksPerElement);
    context.setOutput(
        0, cast(draw(stream, parameters, dims.slice(0, own).count()).reshaped(dims), outputType(context.node, 0)));
}

void multinomial(Context& context) {
    const Tensor& logits = context.input(0, 2);
    const std::int64_t count = context.input(1).toInteger();
    const std::uint64_t perRow = (std::uint64_t(count) + 3) / 4 * 8;
    const Philox stream = streamOf(context, std::uint64_t(logits.dim(0)) * perRow * blocksPerElement);
    context.setOutput(0, cast(sampleClasses(stream, logits, count), outputType(context.node, 0)));
}

void shuffle(Context& context) {
    const Tensor& x = context.input(0);
    const std::int64_t swaps = x.size() > 1 ? x.dim(0) - 1 : 0;
    context.setOutput(0, shuffled(streamOf(context, std::uint64_t(swaps + 3) / 4), x));
}

void keyAndCounter(Context& context) {
    const Philox stream = streamFromSeed(context.input(0));
    context.setOutput(0, Tensor::scalar(stream.key).reshaped({1}));
    auto* const counter = context.allocate(1, DataType::UInt64, {2}).mutableData<std::uint64_t>();
    counter[0] = stream.counterLow;
    counter[1] = stream.counterHigh;
    if (context.outputCount() > 2) {
        context.setOutput(2, Tensor::scalar(philoxAlgorithm));
    }
}

/// The variable of a tf.random.Generator holds the counter and then the key.
void skipGenerator(Context& context) {
    requirePhilox(context.input(1));
    Tensor& state = initializedValue(variableOf(context.input(0)));
    require(state.rank() == 1 && state.size() >= 3, "the generator's state needs three elements");
    if (context.outputCount() > 0) {
        context.setOutput(0, state.rows(0, 3));
    }
    state.makeExclusive();
    auto* const words = state.mutableData<std::int64_t>();
    const Philox next = Philox{0, std::uint64_t(words[0]), std::uint64_t(words[1])}.skipped(
        std::uint64_t(context.input(2).toInteger()) * blocksPerElement);
    words[0] = std::int64_t(next.counterLow);
    words[1] = std::int64_t(next.counterHigh);
}

} // namespace

Philox takeFromNode(const Context& context, std::uint64_t blocks) {
    const std::string key = privateKey("random", context.node);
    Philox start{.key = std::uint64_t(context.attr("seed").asInt()),
                 .counterHigh = std::uint64_t(context.attr("seed2").asInt())};
    if (start.key == 0 && start.counterHigh == 0) {
        const PayloadPtr session = context.resources.find(sessionSeedKey);
        start = {.key = session ? static_cast<const Stream&>(*session).position.key : 0,
                 .counterHigh = util::Fingerprint64(key)};
    }
    const PayloadPtr stream = context.resources.findOrCreate(key, [&] { return std::make_shared<Stream>(start); });
    Philox& position = static_cast<Stream&>(*stream).position;
    return std::exchange(position, position.skipped(blocks));
}

void setSessionSeed(Resources& resources, std::uint64_t seed) {
    resources.erase(sessionSeedKey);
    resources.findOrCreate(sessionSeedKey, [&] { return std::make_shared<Stream>(Philox{.key = seed}); });
}

void registerRandom(Registry& registry) {
    registry.beginFamily("Random numbers");
    const auto add = [&](std::initializer_list<std::string_view> ops, TypeSet allowed, KernelFunction function,
                         std::string_view typeAttr) {
        for (const std::string_view op : ops) {
            registry.add(op, allowed, function, typeAttr);
        }
    };
    add({"RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2"}, types::floats,
        drawFloats<uniformTensor>, "dtype");
    add({"RandomStandardNormal", "StatelessRandomNormal", "StatelessRandomNormalV2"}, types::floats,
        drawFloats<normalTensor>, "dtype");
    add({"TruncatedNormal", "StatelessTruncatedNormal", "StatelessTruncatedNormalV2"}, types::floats,
        drawFloats<truncatedNormalTensor>, "dtype");
    add({"RandomUniformInt"}, types::indices, drawIntegers, "Tout");
    add({"StatelessRandomUniformInt", "StatelessRandomUniformIntV2"}, types::indices, drawIntegers, "dtype");
    add({"StatelessRandomUniformFullInt", "StatelessRandomUniformFullIntV2"},
        types::indices | TypeSet{DataType::UInt32, DataType::UInt64}, drawIntegers, "dtype");
    add({"RandomGamma"}, types::floats, drawWithParameters<gammaTensor>, "T");
    add({"StatelessRandomGammaV2", "StatelessRandomGammaV3"}, types::floats, drawWithParameters<gammaTensor>, "dtype");
    add({"RandomPoissonV2", "StatelessRandomPoisson"}, types::floats | types::indices,
        drawWithParameters<poissonTensor>, "dtype");
    add({"Multinomial", "StatelessMultinomial"}, types::floats, multinomial, "T");
    add({"RandomShuffle", "StatelessShuffle"}, types::plain | types::string, shuffle, "T");
    add({"StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg"}, types::indices, keyAndCounter, "Tseed");
    add({"RngReadAndSkip", "RngSkip"}, {DataType::Int64}, skipGenerator, "");
    registry.add("StatelessRandomGetAlg", {DataType::Int32},
                 [](Context& context) { context.setOutput(0, Tensor::scalar(philoxAlgorithm)); });
}

} // namespace jitscope::kernels
