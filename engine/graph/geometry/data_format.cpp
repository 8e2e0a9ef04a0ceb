#include "engine/graph/geometry/data_format.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/geometry/checks.h"

namespace jitscope::geometry {

Dims axesFrom(int first, int end) {
    Dims axes;
    for (int axis = first; axis < end; ++axis) {
        axes.append(axis);
    }
    return axes;
}

DataFormat::DataFormat(const Node& node) {
    const std::string& name = node.attr("data_format").asString();
    m_hasChannelsFirst = name == "NCHW" || name == "NCDHW" || name == "CHANNELS_FIRST";
    if (!m_hasChannelsFirst && !isOneOf(name, {"NHWC", "NDHWC", "CHANNELS_LAST", ""})) {
        fail("the data format ", printable(name), " is not supported");
    }
}

Dims DataFormat::toChannelsLast(const Dims& dims) const {
    return m_hasChannelsFirst ? dims.slice(0, 1) + dims.slice(2) + dims.slice(1, 2) : dims;
}

Dims DataFormat::orderFromChannelsLast(int rank) const {
    return m_hasChannelsFirst ? Dims{0, rank - 1} + axesFrom(1, rank - 1) : axesFrom(0, rank);
}

} // namespace jitscope::geometry
