#pragma once

#include "engine/formats/wire/schema.h"
#include "engine/graph/basics/job.h"

#include <string>
#include <string_view>

/// Between the text format and the binary one. Protocol Buffers' own TextFormat is not used, for two reasons:
/// - It refuses a field or a type name that its schema lacks, or at best drops the field. Files from a newer TensorFlow
///   must open, and an export must keep what they say.
/// - It reads ten times slower, which about doubles the wait for a dump (tests/formats/speed measures it).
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
