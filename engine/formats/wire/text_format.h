#pragma once

#include "engine/formats/wire/schema.h"
#include "engine/graph/basics/job.h"

#include <string>
#include <string_view>

/// Between the text format and the binary one. The library's own parser is slower, and it loses or
/// refuses what a newer TensorFlow wrote.
namespace jitscope::wire {

struct Transcoded {
    std::string output;
    /// Read from text, these are kept under verbatimTextField. Read from binary, they have no name and are left out.
    std::size_t unknownFields = 0;
    /// What and where the first of them is.
    std::string firstUnknown;
};

/// Throws a SyntaxError.
Transcoded parseText(const MessageSchema& schema, std::string_view text, const Job& job = {});

/// In the layout that TensorFlow writes. The message must be sound.
Transcoded printText(const MessageSchema& schema, std::string_view message);

} // namespace jitscope::wire
