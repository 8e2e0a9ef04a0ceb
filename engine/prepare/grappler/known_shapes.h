#pragma once

#include "engine/prepare/draft.h"
#include "engine/prepare/grappler/node_shapes.h"

#include <unordered_map>
#include <vector>

namespace jitscope {

/// Grappler infers shapes afresh before an optimizer, so what one round folds, the next one knows. This does the same,
/// but looks again only at the nodes whose inputs have changed.
class KnownShapes {
public:
    explicit KnownShapes(Draft& draft) : m_draft(draft) {}

    /// Brings the draft's facts up to date.
    void update();

private:
    struct Memo {
        /// Of the op and of what was known of its inputs.
        std::uint64_t cause = 0;
        std::uint64_t result = 0;
        /// Owned by the draft. Symbols that are known to be equal still differ here.
        std::span<const TensorInfo> outputs;
        std::vector<Shape> held;
        std::vector<std::pair<std::int64_t, std::int64_t>> equalities;
        bool hasSymbols = false;
    };

    [[nodiscard]] std::vector<DraftId> producersFirst() const;
    [[nodiscard]] InferredInput inputAt(Endpoint tensor) const;
    [[nodiscard]] std::uint64_t causeOf(DraftId id) const;
    void infer(DraftId id);
    void remember(DraftId id, Inferred inferred);
    [[nodiscard]] TensorInfo merged(DraftId id) const;
    bool widenLoopVariable(DraftId merge, bool givesUp);
    void publish(const std::vector<DraftId>& nodes);

    Draft& m_draft;
    IdVector<DraftId, Memo> m_memos;
    /// What is assumed at the merge of a loop, where that is less than what enters it.
    std::unordered_map<DraftId, TensorInfo> m_widened;
    std::vector<InferredInput> m_inputs;
};

} // namespace jitscope
