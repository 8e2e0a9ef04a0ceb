#pragma once

#include "engine/graph/basics/code.h"
#include "engine/graph/basics/job.h"
#include "engine/graph/tensors/tensor.h"

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace jitscope::runtime {

namespace codes {
inline constexpr Code wrongFeed{"wrong-feed"};
} // namespace codes

/// A value that a run needs from its user.
struct Input {
    /// The signature key, or the name of the tensor.
    std::string name;
    /// The tensor of the top-level graph, if it is one.
    std::string tensor;
    /// Invalid when any type will do.
    DataType type = DataType::Invalid;
    Shape shape;

    /// By its key or its tensor, where "x" and "x:0" are the same.
    [[nodiscard]] bool isCalled(std::string_view text) const;
};

/// By Input::name.
using Feeds = std::map<std::string, Tensor>;

/// Throws a Usage error that lists the inputs when none has that name.
const Input& findInput(std::span<const Input> inputs, std::string_view name);

/// The value as the input takes it. Throws a Usage error with the expected and the given type and shape.
Tensor checkedFeed(const Input& input, Tensor value);

/// Reads a .npy file, or from a .npz file the array that has the input's name or is the only one. A string input
/// also takes any other file, whose bytes become one string.
Tensor readFeed(const Input& input, const std::filesystem::path& file, const Job& job = {});

/// Floats are in [0, 1), integers are 0 or 1 so that they are valid as indices, and strings are a few words. An
/// unknown size is 1. The values depend only on the seed and on the input.
Tensor generateFeed(const Input& input, std::uint64_t seed);

/// Where the values of a run come from. The keys are as findInput() takes them.
struct FeedSources {
    std::map<std::string, Tensor> arrays;
    /// A file counts before an array.
    std::map<std::string, std::filesystem::path> files;
    /// For inputs that are generated, which are all that have no array and no file.
    std::map<std::string, Shape> shapes;
    std::uint64_t seed = 0;
};

struct GatheredFeeds {
    Feeds feeds;
    std::vector<std::string> generated;
};

GatheredFeeds gatherFeeds(std::span<const Input> inputs, const FeedSources& sources, const Job& job = {});

/// From "1,224,224,3" or "1x224x224x3"; an empty text is a scalar. Throws a Usage error.
Shape parseShape(std::string_view text);

} // namespace jitscope::runtime
