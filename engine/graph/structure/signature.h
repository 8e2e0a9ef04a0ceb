#pragma once

#include "engine/graph/graph.h"

#include <span>
#include <string_view>
#include <vector>

/// The tensors of a node according to its op's signature. A node of an unknown op has none.
namespace jitscope {

/// Tensors in one list argument. Counts stop just past it, and checkOpenedSize() refuses the graph.
inline constexpr std::int64_t maxListLength = 1'000'000;

/// The positions that one named argument stands for.
struct PortRange {
    int first = 0;
    int count = 0;
    [[nodiscard]] bool contains(int port) const { return port >= first && port < first + count; }
};

/// `args` is the inputs or the outputs of the node's definition. The count is 0 for an unknown name.
PortRange portsOf(const Node& node, std::span<const ArgDef> args, std::string_view argName);

int outputCount(const Node& node);
/// Invalid when unknown.
DataType outputType(const Node& node, int port);
std::vector<DataType> inputTypes(const Node& node);
std::vector<DataType> outputTypes(const Node& node);
bool hasInputOfType(const Node& node, DataType type);
bool hasOutputOfType(const Node& node, DataType type);

/// The registration of TensorFlow's that serves this node in a table, or null.
const KernelDef* findKernel(const Node& node, KernelTable table);

/// False for nodes that only carry values or order: constants, identities, NoOp, variable reads and handles, feeds
/// and fetches.
bool isComputeOp(const Node& node);

} // namespace jitscope
