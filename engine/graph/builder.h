#pragma once

#include "engine/graph/graph.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

namespace jitscope {

/// Builds a graph the way TensorFlow's Python API does, with the same names and attributes. Mistakes throw a Usage
/// error.
///
///     GraphBuilder builder;
///     const Endpoint x = builder.placeholder("x", DataType::Float32, Shape::of({8, 8}));
///     const auto layer = builder.nameScope("layer");
///     const auto jit = builder.jitScope();
///     builder.op("Tanh", {builder.op("MatMul", {x, x})});
class GraphBuilder {
    struct Context;

public:
    /// A `with` block, which lasts until this is destroyed.
    class [[nodiscard]] Block {
    public:
        Block(Block&& other) noexcept = default;
        ~Block();

    private:
        friend GraphBuilder;
        explicit Block(GraphBuilder& builder);

        GraphBuilder& m_builder;
        std::shared_ptr<const Context> m_outer;
    };

    GraphBuilder();
    GraphBuilder(const GraphBuilder&) = delete;
    GraphBuilder& operator=(const GraphBuilder&) = delete;
    ~GraphBuilder();

    [[nodiscard]] const Graph& graph() const { return m_graph; }

    /// A name that is taken gets "_1", "_2", ... One that ends in "/" is the whole scope, and is entered as it is.
    Block nameScope(std::string_view name);
    /// The parts that it leaves out come from the enclosing device scope.
    Block deviceScope(std::string_view device);
    Block controlDependencies(std::span<const NodeId> nodes);
    /// Is asked once for each new node that lacks the attribute. A value of the kind None sets nothing.
    using AttrSource = std::function<AttrValue(const Node&)>;
    Block attrScope(std::string_view name, AttrSource source);
    Block attrScope(std::string_view name, AttrValue value);
    /// tf.xla.experimental.jit_scope.
    Block jitScope(bool compileOps = true, bool separateGradients = false);
    Block jitScopeWhere(std::function<bool(const Node&)> compileOps, bool separateGradients = false);

    /// Type and length attributes follow from the inputs. The name defaults to the op's.
    NodeId add(std::string_view op, std::vector<Endpoint> inputs, std::string_view name = {},
               std::vector<Attr> attrs = {});
    /// The same, returning the first output.
    Endpoint op(std::string_view op, std::vector<Endpoint> inputs, std::string_view name = {},
                std::vector<Attr> attrs = {});
    Endpoint constant(Literal value, std::string_view name = "Const");
    Endpoint placeholder(std::string_view name, DataType type, Shape shape);

    enum class VariableKind : std::uint8_t { Resource, Reference };
    /// Inside compile() it is always a resource variable, and is made outside the region.
    Endpoint variable(std::string_view name, Literal initial, VariableKind kind = VariableKind::Resource);
    /// Of a variable of this builder.
    Endpoint read(Endpoint variable, std::string_view name = {});
    /// A NoOp that initialises every variable so far.
    NodeId initializer(std::string_view name = "init");

    struct Parameter {
        std::string name;
        DataType type = DataType::Float32;
    };
    using FunctionBody = std::function<std::vector<Endpoint>(GraphBuilder&, std::span<const Endpoint>)>;
    /// Adds a function to the library. Its body is built in a builder of its own, which no open block reaches.
    FunctionRef defineFunction(std::string_view name, const std::vector<Parameter>& parameters,
                               const FunctionBody& body);
    NodeId call(const FunctionRef& function, std::vector<Endpoint> inputs, std::string_view name = {});
    /// These two are lowered to Switch and Merge nodes, as Python's are.
    NodeId cond(Endpoint condition, const FunctionRef& thenBranch, const FunctionRef& elseBranch,
                std::vector<Endpoint> inputs, std::string_view name = "cond");
    NodeId whileLoop(const FunctionRef& condition, const FunctionRef& body, std::vector<Endpoint> inputs,
                     std::string_view name = "while");

    /// A tensor, or an operation that has to run.
    using Result = std::variant<Endpoint, NodeId>;
    /// Tensors before operations.
    using Results = std::vector<Result>;
    /// A nested structure, which may hold only tensors.
    using NamedResults = std::map<std::string, Result>;
    struct Compiled {
        /// In the order of the results, or of their names.
        std::vector<Endpoint> tensors;
        /// Set in their place when there are none.
        NodeId operation;
    };

    /// tf.xla.experimental.compile. `computation` takes an Endpoint for each input, or one span of them all, and
    /// returns nothing, a Result, Results or NamedResults.
    template <typename Callable> Compiled compile(const Callable& computation, std::vector<Endpoint> inputs = {}) {
        if constexpr (std::is_invocable_v<Callable, std::span<const Endpoint>>) {
            return compileRegion([&](auto all) { return outcomeOf(computation, all); }, std::nullopt,
                                 std::move(inputs));
        } else {
            return compileWith(std::function(computation), std::move(inputs));
        }
    }

private:
    using Outcome = std::variant<Results, NamedResults>;
    using Computation = std::function<Outcome(std::span<const Endpoint>)>;

    template <typename Callable, typename... Args> static Outcome outcomeOf(const Callable& callable, Args... args) {
        using Returned = std::invoke_result_t<Callable, Args...>;
        if constexpr (std::is_void_v<Returned>) {
            callable(args...);
            return Results();
        } else if constexpr (std::is_convertible_v<Returned, Result>) {
            return Results{callable(args...)};
        } else {
            return callable(args...);
        }
    }
    template <typename Returned, typename... Args>
    Compiled compileWith(const std::function<Returned(Args...)>& computation, std::vector<Endpoint> inputs) {
        const auto spread = [&]<std::size_t... I>([[maybe_unused]] auto all, std::index_sequence<I...>) {
            return outcomeOf(computation, all[I]...);
        };
        return compileRegion([&](auto all) { return spread(all, std::index_sequence_for<Args...>()); }, sizeof...(Args),
                             std::move(inputs));
    }
    Compiled compileRegion(const Computation& computation, std::optional<std::size_t> arity,
                           std::vector<Endpoint> inputs);

    explicit GraphBuilder(std::shared_ptr<Library> library);
    Block enter(const std::function<void(Context&)>& change);
    std::string uniqueName(std::string_view name);
    void inferAttrs(Node& node) const;
    void moveIntoRegion(Node& node);
    [[nodiscard]] const OpDef& signatureOf(const FunctionRef& function) const;

    std::shared_ptr<Library> m_library;
    Graph m_graph;
    std::shared_ptr<const Context> m_context;
    /// In lower case, as TensorFlow compares them, with the next suffix to try.
    std::unordered_map<std::string, int> m_usedNames;
    int m_jitScopeCount = 0;
    std::vector<NodeId> m_initializers;
};

} // namespace jitscope
