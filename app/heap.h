#pragma once

namespace jitscope {

/// Keeps freed memory in the process for reuse, until it ends. For commands that analyse once and exit.
/// Each pass over a very large graph would otherwise give its arrays back and wait for new pages.
/// Call it before any thread starts.
void keepFreedMemory();

} // namespace jitscope
