#include "engine/runtime/inputs.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/data/distributions.h"

#include <algorithm>
#include <charconv>

namespace jitscope::runtime {
namespace {

bool isSameTensor(std::string_view a, std::string_view b) {
    const TensorName first = TensorName::parse(a);
    const TensorName second = TensorName::parse(b);
    return first.node == second.node && first.port == second.port;
}

Tensor randomPhrases(kernels::Philox stream, const Dims& dims) {
    constexpr std::array words{"the", "a", "of", "model", "graph", "runs", "fast", "good", "is", "and", "not", "very"};
    constexpr std::uint32_t maxWords = 6;
    kernels::RandomWords random(stream);
    Tensor phrases(DataType::String, dims);
    for (std::string& phrase : phrases.mutableValues<std::string>()) {
        for (std::uint32_t left = 1 + random.next() % maxWords; left > 0; --left) {
            phrase += concat(words[random.next() % words.size()], left > 1 ? " " : "");
        }
    }
    return phrases;
}

Tensor randomTensor(const Input& input, std::uint64_t seed) {
    Dims dims;
    for (const std::int64_t size : input.shape.dims) {
        dims.append(size < 0 ? 1 : size);
    }
    kernels::Philox stream{.key = seed};
    for (const char character : input.name) {
        stream.counterHigh = stream.counterHigh * 257 + static_cast<unsigned char>(character);
    }
    if (isFloating(input.type) || isComplex(input.type)) {
        const DataType real = isComplex(input.type) ? DataType::Float32 : input.type;
        return kernels::cast(kernels::uniformTensor(stream, real, dims), input.type);
    }
    if (isInteger(input.type) || input.type == DataType::Bool) {
        return kernels::cast(kernels::integerTensor(stream, DataType::Int32, dims, 0, 2), input.type);
    }
    if (input.type == DataType::String) {
        return randomPhrases(stream, dims);
    }
    throw Error(
        Error::Kind::Usage,
        concat("the input '", input.name, "' is of the type ", typeName(input.type), ", which cannot be generated"),
        codes::wrongFeed);
}

} // namespace

bool Input::isCalled(std::string_view text) const {
    return isSameTensor(text, name) || (!tensor.empty() && isSameTensor(text, tensor));
}

const Input& findInput(std::span<const Input> inputs, std::string_view name) {
    // A signature key may be the name of another input's tensor.
    auto found = std::ranges::find(inputs, name, &Input::name);
    if (found == inputs.end()) {
        found = std::ranges::find_if(inputs, [&](const Input& input) { return input.isCalled(name); });
    }
    if (found != inputs.end()) {
        return *found;
    }
    std::vector<std::string> names;
    std::ranges::transform(inputs, std::back_inserter(names), &Input::name);
    throw Error(Error::Kind::Usage,
                concat("there is no input '", name, "'; the inputs are: ", names.empty() ? "none" : join(names, ", ")),
                codes::wrongFeed);
}

Tensor checkedFeed(const Input& input, Tensor value) {
    const bool standsForBFloat16 = input.type == DataType::BFloat16 && value.type() == DataType::Float32;
    const bool hasType = input.type == DataType::Invalid || value.type() == input.type || standsForBFloat16;
    if (!hasType || !value.dims().fits(input.shape)) {
        throw Error(Error::Kind::Usage,
                    concat("the input '", input.name, "' needs ", typeName(input.type), ' ',
                           input.shape.hasRank ? input.shape.toString() : "of any shape", ", but was given ",
                           value.describe()),
                    codes::wrongFeed);
    }
    return standsForBFloat16 ? kernels::cast(std::move(value), input.type) : value;
}

Tensor readFeed(const Input& input, const std::filesystem::path& file, const Job& job) {
    if (isNpz(InputFile(file).readUpTo(0, 4))) {
        const std::map<std::string, Tensor> arrays = readNpz(file, job);
        std::vector<std::string> names;
        for (const auto& [name, array] : arrays) {
            if (arrays.size() == 1 || input.isCalled(name)) {
                return checkedFeed(input, array);
            }
            names.push_back(name);
        }
        throw fileError(file, concat("it has no array '", input.name, "', only: ", join(names, ", ")));
    }
    std::string bytes = readFile(file, job);
    if (input.type == DataType::String && !isNpy(bytes) && extensionOf(file) != ".npy") {
        const Dims oneElement = Dims::filled(std::max(input.shape.rank(), 0), 1);
        return checkedFeed(input, Tensor::scalar(std::move(bytes)).reshaped(oneElement));
    }
    return checkedFeed(input, parseNpy(bytes, file));
}

Tensor generateFeed(const Input& input, std::uint64_t seed) {
    try {
        return randomTensor(input, seed);
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::Model) {
            throw;
        }
        throw Error(Error::Kind::Model, concat("the input '", input.name, "' cannot be generated: ", error.what()));
    }
}

GatheredFeeds gatherFeeds(std::span<const Input> inputs, const FeedSources& sources, const Job& job) {
    GatheredFeeds result;
    for (const auto& [name, array] : sources.arrays) {
        const Input& input = findInput(inputs, name);
        result.feeds[input.name] = checkedFeed(input, array);
    }
    for (const auto& [name, file] : sources.files) {
        const Input& input = findInput(inputs, name);
        result.feeds[input.name] = readFeed(input, file, job);
    }
    std::map<std::string, Shape> shapes;
    for (const auto& [name, shape] : sources.shapes) {
        shapes[findInput(inputs, name).name] = shape;
    }
    for (const Input& input : inputs) {
        if (!result.feeds.contains(input.name)) {
            Input sized = input;
            sized.shape = shapes.contains(input.name) ? shapes[input.name] : input.shape;
            result.feeds[input.name] = checkedFeed(input, generateFeed(sized, sources.seed));
            result.generated.push_back(input.name);
        }
    }
    return result;
}

Shape parseShape(std::string_view text) {
    std::string sizes(text);
    std::ranges::replace_if(
        sizes, [](char c) { return std::string_view(",x[]()").find(c) != std::string_view::npos; }, ' ');
    Shape shape = Shape::scalar();
    for (const std::string_view piece : split(sizes, ' ')) {
        std::int64_t size = -1;
        if (piece.empty()) {
            continue;
        }
        if (std::from_chars(piece.begin(), piece.end(), size).ptr != piece.end() || size < 0) {
            throw Error(Error::Kind::Usage, concat("'", text, "' is not a shape such as 1,224,224,3"));
        }
        shape.dims.push_back(size);
    }
    return shape;
}

} // namespace jitscope::runtime
