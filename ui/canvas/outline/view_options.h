#pragma once

#include <array>
#include <cstdint>

namespace jitscope {

/// Which graph the picture shows.
enum class ViewMode : std::uint8_t {
    Written,  ///< As the user wrote it, coloured by what becomes of each node.
    Running,  ///< As TensorFlow runs it, after inlining and Grappler.
    Clusters, ///< One box per cluster, with the unclustered ops between them.
};

enum class ColourMode : std::uint8_t {
    Cluster,
    Fate,
    Scope,
    Reason,
    Device,
    OpFamily,
    Moved,
    EngineTime,   ///< In Jitscope's own engine, op by op.
    MeasuredTime, ///< In the user's TensorFlow, without XLA.
    TimeWon,      ///< There too: the time without XLA less that with it.
    ProfileTime,  ///< Summed over a profile that the user took.
};

inline constexpr std::array timeModes{ColourMode::EngineTime, ColourMode::MeasuredTime, ColourMode::TimeWon,
                                      ColourMode::ProfileTime};

enum class TraceDirection : std::uint8_t { Upstream, Downstream };

/// What an exported picture covers.
enum class PictureExtent : std::uint8_t {
    View,       ///< The part that is on screen.
    WholeGraph, ///< Everything, with groups open and closed as they are.
};

} // namespace jitscope
