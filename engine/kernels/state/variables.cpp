#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/state/families.h"
#include "engine/kernels/state/handles.h"

/// Most ops here serve both kinds of variable. The old kind gives its reference back as an output.
namespace jitscope::kernels {
namespace {

std::shared_ptr<TensorCell> newVariable(const Node& node) {
    auto variable = std::make_shared<TensorCell>();
    const std::string& shared = node.attrs["shared_name"].asString();
    variable->name = shared.empty() || isAnonymous(node) ? node.name : shared;
    return variable;
}

class Variable : public Kernel {
public:
    explicit Variable(const Node& node) : m_isTemporary(isAnonymous(node)) {}

    void compute(Context& context) override {
        if (!m_handle || m_isTemporary) {
            const Node& node = context.node;
            const auto variable = std::static_pointer_cast<TensorCell>(
                m_isTemporary ? newVariable(node)
                              : context.resources.findOrCreate(variableKey(node), [&] { return newVariable(node); }));
            m_handle = node.op == ops::VarHandleOp ? Tensor::ofPayload(DataType::Resource, variable)
                                                   : Tensor::ofReference(node.attr("dtype").asType(), variable);
        }
        context.setOutput(0, m_handle);
    }

private:
    bool m_isTemporary;
    Tensor m_handle;
};

void temporaryVariable(Context& context) {
    const Shape& shape = context.attr("shape").asShape();
    const std::shared_ptr<TensorCell> variable = newVariable(context.node);
    variable->value = Tensor::zeros(context.attr("dtype").asType(), Dims(shape.dims));
    context.setOutput(0, Tensor::ofReference(variable->value.type(), variable));
}

Tensor& valueOf(const Context& context) { return initializedValue(variableOf(context.input(0))); }

const Tensor& valueOfType(const Context& context, int input, DataType type) {
    TensorCell& variable = variableOf(context.input(input));
    const Tensor& value = initializedValue(variable);
    require(value.type() == type, "the variable '", variable.name, "' holds ", value.type(), ", not ", type);
    return value;
}

const Tensor& read(const Context& context) { return valueOfType(context, 0, context.attr("dtype").asType()); }

void passReferenceOn(const Context& context) {
    if (context.outputCount() > 0) {
        context.setOutput(0, context.input(0));
    }
}

void assign(Context& context) {
    TensorCell& variable = variableOf(context.input(0));
    Tensor value = context.take(1);
    if (variable.value) {
        requireSameType(variable.value, value);
        require(!context.attr("validate_shape").isTrue() || variable.value.dims() == value.dims(), "the variable '",
                variable.name, "' has the shape ", variable.value.dims(), " and cannot be given a value of ",
                value.dims());
    }
    variable.value = std::move(value);
    passReferenceOn(context);
}

template <BinaryOp op> void assignUpdate(Context& context) {
    Tensor& value = valueOf(context);
    requireSameType(value, context.input(1));
    requireDims(context.input(1), value.dims(), "the update");
    // The variable keeps its own reference, so a step that is cancelled here leaves it whole.
    value = binary(op, value, context.take(1));
    passReferenceOn(context);
}

template <ScatterOp op> void scatter(Context& context) {
    scatterRows(op, valueOf(context), context.input(1), context.input(2));
    passReferenceOn(context);
}

template <ScatterOp op> void scatterAtCoordinates(Context& context) {
    scatterNd(op, valueOf(context), context.input(1), context.input(2));
    passReferenceOn(context);
}

void assignSlice(Context& context) {
    Tensor& value = valueOf(context);
    writeSlice(value,
               stridedSliceGeometry(context.node, value.dims(), context.input(1), context.input(2), context.input(3)),
               context.input(4));
    passReferenceOn(context);
}

void countUpTo(Context& context) {
    Tensor& value = valueOf(context);
    const std::int64_t limit = context.attr("limit").asInt();
    require(value.toInteger() < limit, "reached the limit of ", limit);
    context.setOutput(0, value);
    value = binary(BinaryOp::Add, value, 1);
}

void isInitialized(Context& context) { context.setOutput(0, Tensor::scalar(bool(variableOf(context.input(0)).value))); }

void variableShape(Context& context) {
    const Dims& dims = valueOf(context).dims();
    context.setOutput(0, Tensor::ofIntegers(context.attr("out_type").asType(), {dims.rank()}, dims));
}

void readSeveral(Context& context) {
    const std::vector<DataType>& dtypes = context.attr("dtypes").asList().types;
    for (int i = 0; i < context.outputCount(); ++i) {
        context.setOutput(i, valueOfType(context, i, dtypes[static_cast<std::size_t>(i)]));
    }
}

void destroy(Context& context) {
    if (auto* variable = dynamic_cast<TensorCell*>(context.input(0).payload().get())) {
        variable->value = {};
    }
}

void registerScatters(Registry& registry) {
    using enum ScatterOp;
    struct Row {
        std::string_view op;
        std::string_view resourceOp;
        TypeSet types;
        KernelFunction function;
    };
    const TypeSet anything = types::plain | types::string;
    for (const Row& row : std::initializer_list<Row>{
             {"ScatterUpdate", "ResourceScatterUpdate", anything, scatter<Assign>},
             {"ScatterAdd", "ResourceScatterAdd", types::numbers, scatter<Add>},
             {"ScatterSub", "ResourceScatterSub", types::numbers, scatter<Sub>},
             {"ScatterMul", "ResourceScatterMul", types::numbers, scatter<Mul>},
             {"ScatterDiv", "ResourceScatterDiv", types::numbers, scatter<Div>},
             {"ScatterMin", "ResourceScatterMin", types::reals, scatter<Min>},
             {"ScatterMax", "ResourceScatterMax", types::reals, scatter<Max>},
         }) {
        registry.add(row.op, row.types, row.function);
        registry.add(row.resourceOp, row.types, row.function, "dtype");
    }
    for (const Row& row : std::initializer_list<Row>{
             {"ScatterNdUpdate", "ResourceScatterNdUpdate", anything, scatterAtCoordinates<Assign>},
             {"ScatterNdAdd", "ResourceScatterNdAdd", types::numbers, scatterAtCoordinates<Add>},
             {"ScatterNdSub", "ResourceScatterNdSub", types::numbers, scatterAtCoordinates<Sub>},
             {"ScatterNdMin", "ResourceScatterNdMin", types::reals, scatterAtCoordinates<Min>},
             {"ScatterNdMax", "ResourceScatterNdMax", types::reals, scatterAtCoordinates<Max>},
             {"StridedSliceAssign", "ResourceStridedSliceAssign", anything, assignSlice},
         }) {
        registry.add(row.op, row.types, row.function);
        registry.add(row.resourceOp, row.types, row.function);
    }
}

} // namespace

void registerVariables(Registry& registry) {
    registry.beginFamily("Variables");
    for (const char* op : {"VarHandleOp", "Variable", "VariableV2"}) {
        registry.add<Variable>(op, types::all, "dtype");
    }
    registry.add("TemporaryVariable", types::plain, temporaryVariable, "dtype");
    registry.add("DestroyTemporaryVariable", types::plain,
                 [](Context& context) { context.setOutput(0, std::exchange(valueOf(context), {})); });
    registry.add("ReadVariableOp", types::all, [](Context& context) { context.setOutput(0, read(context)); }, "dtype");
    registry.add("_ReadVariablesOp", types::all, readSeveral);
    registry.add("Assign", types::all, assign);
    registry.add("AssignVariableOp", types::all, assign, "dtype");
    registry.add("AssignAdd", types::numbers, assignUpdate<BinaryOp::Add>);
    registry.add("AssignSub", types::numbers, assignUpdate<BinaryOp::Sub>);
    registry.add("AssignAddVariableOp", types::numbers, assignUpdate<BinaryOp::Add>, "dtype");
    registry.add("AssignSubVariableOp", types::numbers, assignUpdate<BinaryOp::Sub>, "dtype");
    registry.add("IsVariableInitialized", types::all, isInitialized, "dtype");
    registry.add("VarIsInitializedOp", types::all, isInitialized);
    registry.add("VariableShape", types::all, variableShape);
    registry.add("DestroyResourceOp", types::all, destroy);
    registry.add("DisableCopyOnRead", types::all, [](Context&) {});
    registry.add("CountUpTo", types::indices, countUpTo);
    registry.add("ResourceCountUpTo", types::indices, countUpTo);
    registry.add(
        "ResourceGather", types::all,
        [](Context& context) {
            const std::int64_t batchDims = context.attr("batch_dims").asInt();
            context.setOutput(0, gather(read(context), context.input(1), batchDims, batchDims));
        },
        "dtype");
    registry.add(
        "ResourceGatherNd", types::all,
        [](Context& context) { context.setOutput(0, gatherNd(read(context), context.input(1))); }, "dtype");
    registerScatters(registry);
}

} // namespace jitscope::kernels
