#pragma once

/// Each of these adds the ops of the source file of its name.
namespace jitscope::kernels {

class Registry;

} // namespace jitscope::kernels
