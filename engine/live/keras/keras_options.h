#pragma once

#include "engine/graph/basics/code.h"

#include <optional>
#include <string>
#include <vector>

namespace jitscope::live {

/// How a Keras file is read. Each of these lets code run, so only the command line and the window's questions may
/// set them, and never a file.
struct KerasOptions {
    /// Without one, defaultPython() converts. If that has no TensorFlow, another Python's conversion serves.
    std::optional<std::string> python;
    /// Code that is stored in the file may run.
    bool isTrusted = false;
    /// Python files or modules that define the model's own layers and losses.
    std::vector<std::string> customObjects;
};

} // namespace jitscope::live

namespace jitscope::codes {

// The codes of the Errors that another KerasOptions would lift.
inline constexpr Code needsTrust{"needs-trust"};
inline constexpr Code needsCustomObjects{"needs-custom-objects"};
inline constexpr Code needsPython{"needs-python"};

inline constexpr Code fromKeras{"from-keras"};

} // namespace jitscope::codes
