#pragma once

#include "engine/graph/structure/name_index.h"
#include "engine/runtime/executable.h"

#include <optional>
#include <unordered_map>

/// Observers that answer in terms of the nodes that the user wrote.
namespace jitscope::runtime {

/// Carries each node that runs back to the written graph, also inside calls that were not inlined.
class WrittenObserver : public Observer {
public:
    explicit WrittenObserver(std::shared_ptr<const WrittenGraph> written) : m_written(std::move(written)) {}

    void nodeRan(const Node& node, std::span<const Tensor> outputs, double seconds) final;
    void enterCall(const Node& call, std::string_view role) final;
    void leaveCall() final;

protected:
    struct Event {
        WrittenId written;
        /// False for a node that a rewrite made for the written one, or that stands inside it.
        bool isItself = false;
        std::span<const Tensor> outputs;
        /// Without the time of the functions that it called.
        double seconds = 0;
    };

    virtual void observe(const Event& event) = 0;
    [[nodiscard]] const WrittenGraph& written() const { return *m_written; }

private:
    struct Call {
        WrittenId written;
        std::string prefix;
    };

    WrittenId find(const Node& node);

    std::shared_ptr<const WrittenGraph> m_written;
    std::optional<NameIndex> m_names;
    std::vector<Call> m_calls;
    bool m_hasJustReturned = false;
};

/// Adds up the time of each node. A fused op counts for the node whose name it has.
class Profiler final : public WrittenObserver {
public:
    explicit Profiler(const std::shared_ptr<const WrittenGraph>& written);

    [[nodiscard]] const IdVector<WrittenId, double>& seconds() const { return m_seconds; }
    /// At most `count` nodes that took time, the slowest first.
    [[nodiscard]] std::vector<WrittenId> slowest(std::size_t count) const;

private:
    void observe(const Event& event) override;

    IdVector<WrittenId, double> m_seconds;
};

/// Keeps the outputs of the nodes, and notices the first NaN or infinity. In a loop, a node's last value counts.
class Tracer final : public WrittenObserver {
public:
    struct NonFinite {
        WrittenId node;
        Tensor value;
    };

    /// Values are kept while they fit into the budget, and always those of `wanted`, which may be invalid.
    Tracer(const std::shared_ptr<const WrittenGraph>& written, std::size_t budgetBytes, WrittenId wanted = {});

    /// An infinity in a constant or an input is taken to be meant, as in a mask; a NaN there is not.
    [[nodiscard]] const std::optional<NonFinite>& firstNonFinite() const { return m_firstNonFinite; }
    /// One for each output; unset where it did not run or was not kept.
    [[nodiscard]] std::vector<Tensor> outputsOf(WrittenId id) const;
    /// Whether the budget made it drop any value.
    [[nodiscard]] bool isPartial() const { return m_isPartial; }

private:
    void observe(const Event& event) override;
    /// The tensors that may have given this one its value, where a call was inlined.
    [[nodiscard]] std::vector<Endpoint> sourcesOf(Endpoint tensor) const;
    /// Those of a node's output, their sources, and so on.
    [[nodiscard]] std::vector<Endpoint> withSources(Endpoint tensor) const;

    std::size_t m_bytesLeft;
    std::unordered_map<WrittenId, std::vector<Tensor>> m_outputs;
    std::optional<NonFinite> m_firstNonFinite;
    bool m_isPartial = false;
};

} // namespace jitscope::runtime
