#pragma once

#include "engine/formats/model.h"
#include "engine/scopes/settings.h"

#include <string>
#include <vector>

namespace jitscope {

/// What TensorFlow runs, with every open choice made.
struct Entry {
    struct Tensor {
        /// The signature key, or the name the user gave.
        std::string name;
        /// A tensor of the entry body of the written graph; for a function's own result, its _Retval.
        std::string tensor;
        DataType type = DataType::Invalid;
        Shape shape;
        bool operator==(const Tensor&) const = default;
    };

    Loader loader = Loader::Session;
    /// Empty for the top-level graph.
    std::string function;
    std::string signature;
    std::vector<Tensor> feeds;
    std::vector<Tensor> fetches;
    std::vector<std::string> targets;
    /// For a signature's function, the tensor of the top-level graph behind each argument: a feed's placeholder, or
    /// a captured variable, table or constant.
    std::vector<std::string> arguments;
    /// Says what was chosen, for people: "signature serving_default, as tf.saved_model.load runs it".
    std::string description = "the top-level graph as stored";
    /// Nothing was asked for and the file has no signature, so what runs is a guess.
    bool isAssumed = false;
    bool operator==(const Entry&) const = default;
};

/// Makes the choices that a request leaves open. Throws a Usage error for a name that the graph does not have.
Entry chooseEntry(const StoredGraph& stored, const EntryRequest& request);

} // namespace jitscope
