#include "engine/prepare/shapes/shape_rule.h"

namespace jitscope::shapes {
namespace {

void declared(Site& site) { site.out().shape = site.node.attr("shape").asShape(); }

void hold(Site& site, std::string_view typeAttr, const Shape& shape) {
    site.out().shape = Shape::scalar();
    site.out().heldType = site.node.attr(typeAttr).asType();
    site.out().heldShape = shape;
}

void newList(Site& site, const Shape& element) { hold(site, "element_dtype", element); }
/// The shape of a list's elements, which the op also takes as an input.
Shape elementShape(const Site& site, int input) { return refined(site.in(0).heldShape, site.asShape(input)); }

/// An optimizer gives its variable back. A sparse one has a gradient for only some of its rows.
void optimized(Site& site) {
    Shape gradient;
    bool isSparse = false;
    for (int position = 0; const ArgDef& arg : site.node.def->inputs) {
        gradient = arg.name == "grad" || arg.name == "delta" ? site.shape(position) : gradient;
        isSparse = isSparse || arg.name == "indices";
        ++position;
    }
    site.out().shape = refined(site.shape(0), isSparse ? joined(vectorOf(unknown), part(gradient, 1)) : gradient);
}

void addTableRules(RuleTable& table) {
    table.add("MutableHashTableV2 AnonymousMutableHashTable",
              [](Site& site) { hold(site, "value_dtype", Shape::scalar()); });
    table.add("MutableHashTableOfTensorsV2",
              [](Site& site) { hold(site, "value_dtype", site.node.attr("value_shape").asShape()); });
    table.add("HashTableV2 AnonymousHashTable LookupTableSizeV2", allScalars);
    table.add("LookupTableFindV2", [](Site& site) { site.out().shape = joined(site.shape(1), site.in(0).heldShape); });
    table.add("LookupTableExportV2", dependsOnData);
}

/// The elements joined along their first axis, and the length of each.
void concatenated(Site& site, const Shape& element) {
    site.out(0).shape = joined(vectorOf(unknown), part(element, 1));
    site.out(1).shape = vectorOf(unknown);
}

void addListRules(RuleTable& table) {
    table.add("TensorListReserve EmptyTensorList", [](Site& site) { newList(site, site.asShape(0)); });
    table.add("TensorListFromTensor", [](Site& site) { newList(site, site.asShape(1)); });
    table.add("TensorListScatter TensorListScatterV2", [](Site& site) { newList(site, site.asShape(2)); });
    table.add("TensorListSetItem TensorListPushBack TensorListResize TensorListScatterIntoExistingList",
              [](Site& site) { site.out() = site.in(0); });
    table.add("TensorListGetItem", [](Site& site) { site.out().shape = elementShape(site, 2); });
    table.add("TensorListPopBack", [](Site& site) {
        site.out(0) = site.in(0);
        site.out(1).shape = elementShape(site, 1);
    });
    table.add("TensorListStack", [](Site& site) {
        site.out().shape = joined(Shape::of({site.node.attr("num_elements").asInt(unknown)}), elementShape(site, 1));
    });
    table.add("TensorListGather",
              [](Site& site) { site.out().shape = joined(withRank(site.shape(1), 1), elementShape(site, 2)); });
    table.add("TensorListSplit", [](Site& site) { newList(site, site.asShape(1)); });
    table.add("TensorListConcat", [](Site& site) { concatenated(site, site.node.attr("element_shape").asShape()); });
    table.add("TensorListConcatV2", [](Site& site) { concatenated(site, site.asShape(1)); });
    // Its length is the rank that the list was made with, which need not be that of what it is known to hold.
    table.add("TensorListElementShape", dependsOnData);
    table.add("OptionalFromValue OptionalNone OptionalHasValue TensorArraySplitV3", allScalars);
    table.add("OptionalGetValue", [](Site& site) {
        const std::vector<Shape>& promised = site.node.attr("output_shapes").asList().shapes;
        for (int i = 0; i < std::ssize(promised); ++i) {
            site.out(i).shape = promised[i];
        }
    });
    table.add("StackV2 TensorArrayGradV3 TensorArrayGradWithShape", [](Site& site) {
        site.out(0).shape = vectorOf(2);
        site.out(1).shape = Shape::scalar();
    });
    table.add("StackPushV2", shapedLike<1>);
    table.add("StackPopV2", dependsOnData);
    table.add("TensorArrayConcatV3", [](Site& site) { concatenated(site, {}); });
    table.add("TensorArrayV3", [](Site& site) {
        hold(site, "dtype", site.node.attr("element_shape").asShape());
        site.out(0).shape = Shape::of({2});
        site.out(1).shape = Shape::scalar();
    });
    table.add("TensorArrayGatherV3", [](Site& site) {
        const Shape element = refined(site.node.attr("element_shape").asShape(), site.in(0).heldShape);
        site.out().shape = joined(withRank(site.shape(1), 1), element);
    });
}

} // namespace

void addStateRules(RuleTable& table) {
    addListRules(table);
    addTableRules(table);
    table.add("Placeholder PlaceholderV2 PlaceholderWithDefault VariableV2 TemporaryVariable FakeParam", declared);
    table.add("Variable", [](Site& site) {
        // This old op cannot tell a scalar from an unknown shape.
        if (site.node.attr("shape").asShape().rank() > 0) {
            declared(site);
        }
    });
    table.add("VarHandleOp", [](Site& site) { hold(site, "dtype", site.node.attr("shape").asShape()); });
    table.add("ReadVariableOp TensorArrayReadV3", [](Site& site) { site.out().shape = site.in(0).heldShape; });
    table.add("VariableShape", [](Site& site) { setDims(site.out(), site.in(0).heldShape); });
    table.add("Assign", [](Site& site) {
        site.out().shape = refined(site.shape(1), site.flag("validate_shape") ? site.shape(0) : Shape());
    });
    table.add("_ReadVariablesOp", [](Site& site) {
        for (int i = 0; i < site.outputCount(); ++i) {
            site.out(i).shape = site.in(i).heldShape;
        }
    });
    table.add("AssignAdd AssignSub", [](Site& site) { site.out().shape = refined(site.shape(0), site.shape(1)); });
    table.add("StridedSliceAssign ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterDiv "
              "ScatterMin ScatterMax ScatterNdUpdate ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax "
              "DestroyTemporaryVariable RandomShuffle StatelessShuffle",
              shapedLike<0>);
    table.add("ApplyGradientDescent ApplyProximalGradientDescent ApplyMomentum ApplyAdam ApplyAdaMax ApplyAdagrad "
              "ApplyAdagradV2 ApplyProximalAdagrad ApplyAdadelta ApplyRMSProp ApplyCenteredRMSProp ApplyFtrl "
              "ApplyFtrlV2 SparseApplyProximalGradientDescent SparseApplyMomentum SparseApplyAdagrad "
              "SparseApplyAdagradV2 SparseApplyProximalAdagrad SparseApplyAdadelta SparseApplyRMSProp "
              "SparseApplyCenteredRMSProp SparseApplyFtrl SparseApplyFtrlV2",
              optimized);
    table.add("RngReadAndSkip", [](Site& site) { site.out().shape = vectorOf(3); });
    table.add("RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal ParameterizedTruncatedNormal "
              "StatelessRandomUniform StatelessRandomUniformInt StatelessRandomNormal StatelessTruncatedNormal "
              "StatelessRandomUniformV2 StatelessRandomUniformIntV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2 "
              "StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2",
              shapedBy<0>);
    table.add("StatelessRandomGammaV2 StatelessRandomGammaV3 StatelessRandomPoisson", shapedBy<0>);
    table.add("RandomGamma RandomPoissonV2",
              [](Site& site) { site.out().shape = joined(site.asShape(0), site.shape(1)); });
    table.add("Multinomial StatelessMultinomial", [](Site& site) {
        site.out().shape = Shape::of({dimAt(site.shape(0), 0), site.scalar(1).value_or(unknown)});
    });
    table.add("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", [](Site& site) {
        site.out(0).shape = Shape::of({1});
        site.out(1).shape = Shape::of({2});
        site.out(2).shape = Shape::scalar();
    });
    table.add("L2Loss DeviceIndex CollectiveAssignGroupV2 VarIsInitializedOp IsVariableInitialized TensorListLength "
              "TensorArraySizeV3 TensorArrayWriteV3 TensorArrayScatterV3 StatelessRandomGetAlg "
              "ScalarSummary HistogramSummary ImageSummary MergeSummary ShardedFilename StringFormat ToBool CountUpTo "
              "ResourceCountUpTo",
              allScalars);
}

} // namespace jitscope::shapes
