#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// All runs of one node in a trace.
struct ProfiledOp {
    std::string node;
    std::string op;
    double milliseconds = 0;
    double runs = 0;
};

/// A run of a node that waited for XLA's compiler.
struct ProfiledCompilation {
    /// XLA's name for the code where no node waited.
    std::string node;
    double startMilliseconds = 0;
    double milliseconds = 0;
};

struct Profile {
    /// Sorted by name, and without the runs that compiled. The times of a GPU's kernels count in place of those of
    /// launching them.
    std::vector<ProfiledOp> ops;
    /// The same for calls, which include their bodies. Their `op` is empty.
    std::vector<ProfiledOp> calls;
    /// In order.
    std::vector<ProfiledCompilation> compilations;
};

/// From the bytes of TensorFlow's *.xplane.pb. A damaged file gives what can be read of it.
Profile parseProfile(std::string_view bytes);

} // namespace jitscope
