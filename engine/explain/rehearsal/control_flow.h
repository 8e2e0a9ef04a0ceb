#pragma once

#include "engine/explain/rehearsal/rehearsal.h"

#include <optional>

namespace jitscope::rehearsal {

/// What calls, branches and loops need of the rehearsal that they are in.
class Bodies {
public:
    Bodies() = default;
    Bodies(const Bodies&) = delete;
    Bodies& operator=(const Bodies&) = delete;
    virtual ~Bodies() = default;

    [[nodiscard]] virtual const WrittenGraph& painted() const = 0;
    /// Returns the body's results.
    virtual std::vector<Value> run(BodyId body, std::span<const Value> arguments) = 0;
    virtual bool isLoopCarried(WrittenId arg) = 0;
    /// Whether some op needs the value of that _Arg as a constant. Nothing if that is not known.
    [[nodiscard]] virtual std::optional<bool> isDemanded(WrittenId arg) const = 0;
    [[nodiscard]] virtual bool isRead(WrittenId arg) const = 0;
    /// Applies to the nodes of the body at any depth.
    virtual void ruleOut(BodyId body) = 0;
};

/// For a value that XLA will not be told.
void markParameter(Value& value);

/// For a call, a branch or a loop that has its bodies.
void rehearseCall(Step& step, Bodies& bodies);
/// TensorFlow turns Switch and Merge back into branches and loops.
void rehearseMerge(Step& step, bool closesLoop);

} // namespace jitscope::rehearsal
